"""The web page: static files that hold no data, and call the same routes as any other client."""

from hashlib import blake2s
from pathlib import Path

from fastapi import APIRouter, Request, Response

_FOLDER = Path(__file__).parents[1] / "page"
# Named here, since the system's own table can lack the type that browsers demand of a module.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # With these two the browser refuses to parse any string as HTML, so a label can only be text.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


def routes() -> APIRouter:
    """`/`, and the page's other files under `/page/`."""
    router = APIRouter(include_in_schema=False)
    for file in sorted(_FOLDER.iterdir()):
        if file.suffix in _MEDIA_TYPES:
            _add_file(router, "/" if file.name == "index.html" else f"/page/{file.name}", file)
    return router


def _add_file(router: APIRouter, path: str, file: Path) -> None:
    content = file.read_bytes()
    headers = {**_HEADERS, "ETag": f'"{blake2s(content, digest_size=8).hexdigest()}"'}

    @router.api_route(path, methods=["GET", "HEAD"])
    async def page_file(request: Request) -> Response:
        if request.headers.get("If-None-Match") == headers["ETag"]:
            return Response(status_code=304, headers=headers)
        return Response(content, headers=headers, media_type=_MEDIA_TYPES[file.suffix])
