"""An OpenID Connect provider on loopback. It signs in whoever `person` is."""

import base64
import hashlib
import secrets
import time
from urllib.parse import urlencode

from joserfc import jwt
from joserfc.jwk import KeySet, RSAKey

from tests.wire import Wire


class OidcServer(Wire):
    def __init__(self):
        super().__init__()
        self.key = RSAKey.generate_key(auto_kid=True)
        self.person = {"sub": "42", "name": "Reviewer A", "roles": ["reviewer"]}
        self._codes = {}

    def token(self, key=None, **claims):
        key = key or self.key
        usual = {"iss": self.origin, "aud": "homeward", "exp": int(time.time()) + 600} | self.person
        return jwt.encode({"alg": "RS256", "kid": key.kid}, usual | claims, key)

    def answer(self, asked):
        if asked.path == "/keys":
            return 200, KeySet([self.key]).as_dict(private=False)
        if asked.path == "/authorize":
            self._codes[code := secrets.token_hex(8)] = asked.query
            back = urlencode({"code": code, "state": asked.query["state"]})
            return 302, {}, {"location": f"{asked.query['redirect_uri']}?{back}"}
        if asked.path == "/token":
            return self._exchange(asked.form)
        paths = {"jwks_uri": "keys", "authorization_endpoint": "authorize", "token_endpoint": "token"}
        return 200, {"issuer": self.origin} | {name: f"{self.origin}/{path}" for name, path in paths.items()}

    def _exchange(self, form):
        begun = self._codes.pop(form["code"], {})
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
        if proof.rstrip(b"=").decode() != begun.get("code_challenge"):
            return 400, {"error": "invalid_grant"}
        id_token = self.token(**{"aud": begun["client_id"], "nonce": begun["nonce"]} | self.person)
        return 200, {"access_token": "unused", "token_type": "Bearer", "id_token": id_token}
