"""Signing in with the tokens that Keycloak, Okta and Entra ID give when nothing is customised."""

import time

import pytest
from joserfc.jwk import RSAKey

from homeward.errors import BusyError
from workers.settings import Settings
from workers.web.claims import caller_in, why_no_role
from workers.web.oidc import BadTokenError, Provider

TENANT = "0f0e0d0c-0b0a-4908-8706-050403020100"
ANOTHER_TENANT = "11111111-0b0a-4908-8706-050403020100"
THIN = {"sub": "42", "name": "Reviewer A"}
REALM_DEFAULTS = ["default-roles-hospital", "offline_access", "uma_authorization"]


def keycloak(provider, **roles):
    provider.issuer, provider.person = f"{provider.origin}/realms/hospital", dict(THIN)
    provider.published = {"scopes_supported": ["openid", "profile", "roles", "groups"]}
    usual = {"typ": "Bearer", "aud": "account", "azp": "console", "realm_access": {"roles": REALM_DEFAULTS}}
    provider.access_token = provider.token(**usual | roles)


async def sign_in(service):
    service.http.cookies.clear()
    return await service.http.get("/login/start", follow_redirects=True)


def scopes_asked(provider):
    return [asked.query["scope"] for asked in provider.asked if asked.path == "/authorize"][-1]


async def test_keycloaks_roles_are_read_from_its_access_token(provider, open_service):
    keycloak(provider, realm_access={"roles": [*REALM_DEFAULTS, "reviewer"]})
    async with open_service(oidc_issuer=provider.issuer, oidc_client_id="console") as service:
        assert (await sign_in(service)).url.path == "/"
        assert scopes_asked(provider) == "openid profile"
        keycloak(provider, resource_access={"console": {"roles": ["operator"]}})
        assert (await sign_in(service)).url.path == "/quality"

        reviewer = {"realm_access": {"roles": ["reviewer"]}}
        for claims in (
            reviewer | {"sub": "43"},
            reviewer | {"azp": "payroll"},
            reviewer | {"key": RSAKey.generate_key(auto_kid=True)},
        ):
            keycloak(provider, **claims)
            assert (await sign_in(service)).status_code == 403
        keycloak(provider, resource_access={"payroll": {"roles": ["reviewer"]}})
        refused = await sign_in(service)
        assert (refused.status_code, "is in the claim `realm_access.roles`" in refused.text) == (403, True)


async def test_oktas_groups_and_units_are_read_from_its_userinfo(provider, open_service):
    provider.person, provider.published = dict(THIN), {"scopes_supported": ["openid", "profile", "groups"]}
    provider.user_info = THIN | {"groups": ["Everyone", "Discharge reviewers"], "ward": "4 West"}
    chosen = {"oidc_reviewer_role": "Discharge reviewers", "oidc_units_claim": "ward"}
    async with open_service(oidc_client_id="console", **chosen) as service:
        assert "Reviewer A (4 West)" in (await sign_in(service)).text
        assert scopes_asked(provider) == "openid profile groups"
        del provider.user_info["ward"]
        assert "about the claim <code>ward</code>" in (await sign_in(service)).text
        provider.user_info["sub"] = "43"
        assert "The provider sent no claim `roles` or" in (await sign_in(service)).text

        provider.person["aud"] = "another"
        assert "its `aud` claim does not name console" in (await sign_in(service)).text
        headers = {"authorization": f"Bearer {provider.token(aud='homeward', groups=['Everyone'])}"}
        refused = await service.http.get("/api/v1/stays", headers=headers)
        assert (refused.status_code, "is in the claim `groups`" in refused.text) == (403, True)


async def test_entras_access_tokens_of_either_version_are_taken_from_its_own_tenant_only(provider):
    provider.issuer = f"{provider.origin}/{TENANT}/v2.0"
    entra = Provider(provider.issuer)
    first = {
        "iss": f"https://sts.windows.net/{TENANT}/",
        "aud": "api://homeward",
        "name": None,
        "upn": "a@b.test",
    }
    for audience in ("homeward", "api://homeward"):
        claims = [await entra.access_claims(provider.token(**each), audience) for each in (first, {})]
        assert [caller_in(each, Settings()).name for each in claims] == ["a@b.test", "Reviewer A"]
    with pytest.raises(BadTokenError, match="`iss`"):
        await entra.access_claims(
            provider.token(iss=f"https://sts.windows.net/{ANOTHER_TENANT}/"), "homeward"
        )
    with pytest.raises(BadTokenError, match="`iss`"):
        await entra.id_claims(provider.token(iss=first["iss"]), "homeward")


async def test_a_refusal_names_the_claim_and_quotes_nothing(provider):
    now, ours = int(time.time()), Provider(provider.issuer)
    faults = [
        ({"aud": "marker"}, "its `aud` claim does not name homeward"),
        ({"aud": "marker", "azp": "homeward"}, "its `aud` claim does not name homeward"),
        ({"iss": "http://marker.test"}, f"its `iss` claim is not {provider.issuer}"),
        ({"exp": now - 600}, "by its `exp` claim, it has expired"),
        ({"exp": "marker"}, "its `exp` claim is malformed"),
        ({"nbf": now + 600}, "its `nbf` claim is no time in the past; check both servers' clocks"),
        *(({claim: None}, f"it has no `{claim}` claim") for claim in ("iss", "aud", "exp", "sub")),
        ({"key": RSAKey.generate_key(auto_kid=True)}, "its `kid` names no key that the provider publishes"),
    ]
    for claims, why in faults:
        with pytest.raises(BadTokenError) as refusal:
            await ours.access_claims(provider.token(**claims), "homeward")
        assert str(refusal.value) == why


async def test_an_issuer_that_calls_itself_otherwise_is_named(provider):
    with pytest.raises(BusyError, match=f"gives its `issuer` as {provider.origin}.*HOMEWARD_OIDC_ISSUER"):
        await Provider(f"{provider.origin}/common/v2.0").metadata()


def test_a_named_roles_claim_is_the_only_one_read_and_its_steps_may_have_dots():
    claims = THIN | {"groups": ["operator"], "resource_access": {"homeward.test": {"roles": ["reviewer"]}}}
    named = Settings(oidc_roles_claim="resource_access.homeward.test.roles")
    assert (caller_in(claims, named).roles, caller_in(claims, Settings()).roles) == (
        {"reviewer"},
        {"operator"},
    )


def test_entras_overflow_of_groups_is_explained():
    assert "too many groups" in why_no_role(THIN | {"_claim_names": {"groups": "src1"}}, Settings())


@pytest.mark.parametrize(
    ("claims", "settings", "roles"),
    [
        ({"groups": "Grant reviewer"}, {}, set()),
        ({"memberOf": "Grant reviewer"}, {"oidc_roles_claim": "memberOf"}, set()),
        ({"groups": "Ward staff"}, {"oidc_reviewer_role": "Ward staff"}, {"reviewer"}),
        ({"roles": "reviewer operator"}, {}, {"reviewer", "operator"}),
    ],
)
def test_a_word_in_a_groups_name_gives_no_role(claims, settings, roles):
    assert caller_in(THIN | claims, Settings(**settings)).roles == roles
