"""Who a token's claims say that a caller is: their name, their roles and their units."""

import re

from schemas.access import Caller, Role, Units
from schemas.base import one_line
from workers.settings import Settings
from workers.web.oidc import Claims

EVERY_UNIT = "*"
LONGEST_NAME = 200
# Entra ID's version 1 tokens have `upn` in place of `preferred_username`.
_NAMES = ("name", "preferred_username", "upn", "email", "sub")
_OF_GROUPS = re.compile("group|member_?of", re.IGNORECASE)


def caller_in(claims: Claims, settings: Settings) -> Caller:
    names = (one_line(str(claims.get(claim) or "")) for claim in _NAMES)
    return Caller(
        name=next(filter(None, names), "unnamed")[:LONGEST_NAME],
        account=f"oidc {one_line(str(claims['sub']))}",
        roles=roles_in(claims, settings),
        units=units_at(claims, settings.oidc_units_claim) if settings.oidc_units_claim else None,
    )


def roles_in(claims: Claims, settings: Settings) -> frozenset[Role]:
    held = [each for path in _role_claims(settings) for each in _listed(claims, path)]
    return frozenset(role for role, name in _role_names(settings).items() if name in held)


def why_no_role(claims: Claims, settings: Settings) -> str:
    """For whoever must mend it. It names claims, and quotes none."""
    paths = _role_claims(settings)
    if claim_at(claims, "_claim_names.groups") and "groups" in paths:
        return "Entra ID left out the `groups` claim, since the account has too many groups. Use app roles."
    if sent := [path for path in paths if claim_at(claims, path) is not None]:
        return f"None of {_quoted(list(_role_names(settings).values()))} is in the claim {_quoted(sent)}."
    return f"The provider sent no claim {_quoted(paths)}. HOMEWARD_OIDC_ROLES_CLAIM says which to read."


def units_at(claims: Claims, path: str) -> Units:
    """A string is one unit, since a unit's name may have spaces. A missing claim gives no unit at all."""
    found = claim_at(claims, path)
    listed = found if isinstance(found, list) else [found]
    names = frozenset(one_line(each) for each in listed if isinstance(each, str)) - {""}
    return None if EVERY_UNIT in names else names


def claim_at(claims: object, path: str) -> object:
    """A path's steps are parted by dots, but a step may have dots too: Auth0 names its claims with URLs."""
    if not isinstance(claims, dict):
        return None
    if path in claims:
        return claims[path]
    within = (claim_at(claims[name], path[len(name) + 1 :]) for name in claims if path.startswith(f"{name}."))
    return next((found for found in within if found is not None), None)


def _role_claims(settings: Settings) -> list[str]:
    """Unless the site names one: Entra ID's app roles, Keycloak's realm and client roles, Okta's groups."""
    if settings.oidc_roles_claim:
        return [settings.oidc_roles_claim]
    clients = sorted(set(filter(None, [settings.oidc_client_id, settings.oidc_audience])))
    return ["roles", "realm_access.roles", *(f"resource_access.{each}.roles" for each in clients), "groups"]


def _role_names(settings: Settings) -> dict[Role, str]:
    return {
        "reviewer": settings.oidc_reviewer_role,
        "operator": settings.oidc_operator_role,
        "integration": settings.oidc_integration_role,
    }


def _listed(claims: Claims, path: str) -> list[object]:
    """A string may be several roles. A group's name is never split: "Grant reviewer" is no reviewer."""
    claim = claim_at(claims, path)
    if isinstance(claim, str):
        return [claim] if _OF_GROUPS.search(path) else [claim, *claim.split()]
    return claim if isinstance(claim, list) else []


def _quoted(names: list[str]) -> str:
    return " or ".join(f"`{name}`" for name in names)
