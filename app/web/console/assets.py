"""The style sheet, the script and the icon. Their URLs hold a hash, so browsers keep them."""

import hashlib
from importlib.resources import files

from fastapi import APIRouter, Response

from app.errors import NotFound

_MEDIA_TYPES = {
    "console.css": "text/css",
    "console.js": "text/javascript",
    "icon.svg": "image/svg+xml",
}
_CONTENT = {name: (files(__package__) / "static" / name).read_bytes() for name in _MEDIA_TYPES}
REVISION = hashlib.sha256(b"".join(_CONTENT.values())).hexdigest()[:12]

router = APIRouter(prefix="/console", include_in_schema=False)


@router.get("/static/{name}")
async def get_asset(name: str, v: str = "") -> Response:
    if name not in _CONTENT:
        raise NotFound("not_found", "The console has no such file.")
    # During an upgrade, an old replica may be asked for the new revision, and its reply must not be
    # cached.
    caching = "public, max-age=31536000, immutable" if v == REVISION else "no-cache"
    headers = {"Cache-Control": caching, "X-Content-Type-Options": "nosniff"}
    return Response(_CONTENT[name], media_type=_MEDIA_TYPES[name], headers=headers)
