"""Who may call a route. It is settled before a byte of the body is read."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request, Response
from fastapi.routing import APIRoute

from homeward.store import access
from schemas.access import Caller, Role
from workers.web.oidc import BadTokenError
from workers.web.site import Site, site_of

Handler = Callable[[Request], Coroutine[Any, Any, Response]]


def only(*roles: Role) -> dict[str, Any]:
    """For a route's `openapi_extra`, so that what is published is what is enforced."""
    return {"security": [{"bearer": []}], "x-roles": list(roles)}


class Guarded(APIRoute):
    """A route that names no roles is open to nobody."""

    def get_route_handler(self) -> Handler:
        handle, roles = super().get_route_handler(), (self.openapi_extra or {}).get("x-roles", [])

        async def guarded(request: Request) -> Response:
            caller = request.state.caller = await self.identify(request, await site_of(request))
            if caller.roles.isdisjoint(roles):
                raise HTTPException(403, f"This needs the role {' or '.join(roles)}.")
            return await handle(request)

        return guarded

    async def identify(self, request: Request, site: Site) -> Caller:
        scheme, _, credential = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise _unauthorized("Send an API key or a token, as `Authorization: Bearer ...`.")
        return await bearer_of(credential.strip(), site)


async def bearer_of(credential: str, site: Site) -> Caller:
    audience = site.settings.oidc_audience
    if site.provider and audience and not credential.startswith(access.KEY_PREFIX):
        try:
            return site.provider.caller(await site.provider.claims(credential, audience))
        except BadTokenError as error:
            raise _unauthorized(f"The token was refused: {error}.") from None
    if caller := await access.holder_of(site.pool, credential):
        return caller
    raise _unauthorized("This key is unknown, or has been revoked.")


def _unauthorized(why: str) -> HTTPException:
    return HTTPException(401, why, {"www-authenticate": "Bearer"})


async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


ThisCaller = Annotated[Caller, Depends(_caller)]
