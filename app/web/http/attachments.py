"""Sending users' bytes so that no browser treats them as a page."""

import hashlib
from urllib.parse import quote

from fastapi import Request, Response

from app.skills.downloads import Download


def attachment(request: Request, download: Download, media_type: str) -> Response:
    etag = f'"{hashlib.sha256(download.content).hexdigest()}"'
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(download.filename, safe='')}",
        "Content-Security-Policy": "sandbox; default-src 'none'",
        "X-Content-Type-Options": "nosniff",
        # The bytes never change, but who may read them does.
        "Cache-Control": "private, no-cache",
        "ETag": etag,
        "Skillyard-Digest": download.digest,
        "Skillyard-Status": download.status,
    }
    if download.status == "yanked":
        headers["Warning"] = '299 - "This version was yanked"'
    if etag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(download.content, media_type=media_type, headers=headers)
