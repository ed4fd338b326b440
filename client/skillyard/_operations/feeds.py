from collections.abc import Sequence

from skillyard._calls import Call, Flow, PageFlow, listing, operation, pages, segment, send
from skillyard.models import CreatedFeed, Feed


class Feeds:
    @operation
    def create_feed(
        self,
        *,
        namespace: str | None = None,
        skills: Sequence[str] | None = None,
        label: str | None = None,
    ) -> Flow[CreatedFeed]:
        """A read-only URL for `npx skills add`: of these bare names, or of the whole namespace."""
        return send(
            CreatedFeed, "POST", "/v1/feeds", namespace=namespace, skills=skills, label=label
        )

    @listing
    def list_feeds(self, *, namespace: str | None = None) -> PageFlow[Feed]:
        """Oldest first, without their URLs. For reviewers."""
        return pages(Feed, "/v1/feeds", namespace=namespace)

    @operation
    def revoke_feed(self, feed_id: str) -> Flow[None]:
        yield Call("DELETE", f"/v1/feeds/{segment(feed_id)}")
