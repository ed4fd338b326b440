from app.access import namespaces
from app.access.namespaces import NamespaceChange, NamespaceView, NewNamespace
from app.infra.db.paging import Page
from app.web.api.paths import Paging
from app.web.http.authenticated_route import CurrentCaller, CurrentRegistry, authenticated_router

router = authenticated_router("namespaces")


@router.post("/namespaces", status_code=201, responses={409: {}})
def create_namespace(
    registry: CurrentRegistry, caller: CurrentCaller, body: NewNamespace
) -> NamespaceView:
    """For admins."""
    return namespaces.create_namespace(registry, caller, body)


@router.get("/namespaces")
def list_namespaces(
    registry: CurrentRegistry, caller: CurrentCaller, page: Paging
) -> Page[NamespaceView]:
    """The namespaces that you may read."""
    return namespaces.list_namespaces(registry, caller, page)


@router.get("/namespaces/{name}")
def get_namespace(registry: CurrentRegistry, caller: CurrentCaller, name: str) -> NamespaceView:
    return namespaces.get_namespace(registry, caller, name)


@router.patch("/namespaces/{name}")
def change_namespace(
    registry: CurrentRegistry, caller: CurrentCaller, name: str, body: NamespaceChange
) -> NamespaceView:
    """For admins. Versions that are already pending stay pending."""
    return namespaces.change_namespace(registry, caller, name, body)
