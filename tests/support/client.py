"""One client for a running service or a WSGI application, with helpers that build fleets.

    host = client.provider("host", {"VCPU": 8}, traits=["CUSTOM_FAST"], aggregates=[uuid_of("zone")])
    client.provider("gpu", {"VGPU": {"total": 4, "max_unit": 1}}, parent=host)
    client.claim(uuid_of("vm"), {host: {"VCPU": 2}})
    assert client.get("/usages?project_id=project", version="1.9").json() == {"usages": {"VCPU": 2}}

Requests return httpx responses. Helpers raise unless the service accepts what they send.
"""

import uuid

import httpx

DEFAULT_VERSION = "1.39"
SHARES = "MISC_SHARES_VIA_AGGREGATE"
_PINNED = object()


def uuid_of(name):
    """The same UUID for the same name, so that tests can speak in names."""
    return str(uuid.uuid5(uuid.NAMESPACE_OID, name))


def succeeded(response):
    """The decoded body of a response that must be a success."""
    request = response.request
    assert response.is_success, f"{request.method} {request.url}: {response.status_code} {response.text}"
    return response.json() if response.content else None


def error_of(response):
    return response.json()["errors"][0]


def _with_wsgi_paths(app):
    # httpx hands over the path as text, where a server gives its bytes read as Latin-1.
    def call(environ, start_response):
        return app(environ | {"PATH_INFO": environ["PATH_INFO"].encode().decode("latin-1")}, start_response)

    return call


class Client:
    """`target` is a base URL or a WSGI application. The caller is an admin with the service role."""

    def __init__(self, target, version=DEFAULT_VERSION):
        self.version = version
        self.app = target if callable(target) else None
        self.url = "http://127.0.0.1" if self.app else target
        transport = httpx.WSGITransport(_with_wsgi_paths(self.app)) if self.app else None
        self._http = httpx.Client(base_url=self.url, transport=transport, timeout=600, trust_env=False)

    def close(self):
        self._http.close()

    def request(self, method, path, body=None, *, version=_PINNED, headers=None, **options):
        """`body` goes as JSON, or as it is if it is bytes. A version or header of None is left out."""
        version = self.version if version is _PINNED else version
        defaults = {
            "x-auth-token": "admin",
            "x-roles": "admin,service",
            "accept": "application/json",
            "content-type": None if body is None else "application/json",
            "openstack-api-version": version and f"placement {version}",
        }
        chosen = defaults | {name.lower(): value for name, value in (headers or {}).items()}
        options["content" if isinstance(body, bytes) else "json"] = body
        sent = {name: value for name, value in chosen.items() if value is not None}
        return self._http.request(method, path, headers=sent, **options)

    def get(self, path, **options):
        return self.request("GET", path, **options)

    def put(self, path, body=None, **options):
        return self.request("PUT", path, body, **options)

    def post(self, path, body=None, **options):
        return self.request("POST", path, body, **options)

    def delete(self, path, **options):
        return self.request("DELETE", path, **options)

    def read(self, path, **options):
        return succeeded(self.get(path, **options))

    def provider(self, name, inventories=None, *, parent=None, traits=(), aggregates=()):
        """Create a provider and return its UUID, which is `uuid_of(name)`."""
        provider = uuid_of(name)
        body = {"uuid": provider, "name": name, "parent_provider_uuid": parent}
        succeeded(self.post("/resource_providers", body, version=DEFAULT_VERSION))
        if inventories:
            self.set_inventories(provider, inventories)
        if traits:
            self.set_traits(provider, traits)
        if aggregates:
            self.set_aggregates(provider, aggregates)
        return provider

    def pool(self, name, inventories, aggregates, *, parent=None, traits=()):
        """Create a provider that shares its inventory with the members of `aggregates`."""
        return self.provider(name, inventories, parent=parent, traits=[SHARES, *traits], aggregates=aggregates)

    def generation(self, provider):
        return self.read(f"/resource_providers/{provider}")["generation"]

    def usages(self, provider):
        return self.read(f"/resource_providers/{provider}/usages")["usages"]

    def set_inventories(self, provider, inventories):
        """Each class maps to its total, or to the fields of its inventory."""
        self.create_custom("resource_classes", inventories)
        fields = {name: v if isinstance(v, dict) else {"total": v} for name, v in inventories.items()}
        self._replace(provider, "inventories", fields)

    def set_traits(self, provider, traits):
        self.create_custom("traits", traits)
        self._replace(provider, "traits", list(traits))

    def set_aggregates(self, provider, aggregates):
        self._replace(provider, "aggregates", list(aggregates))

    def create_custom(self, collection, names):
        """Create the CUSTOM_ names among `names` in "traits" or "resource_classes"."""
        for name in names:
            if name.startswith("CUSTOM_"):
                succeeded(self.put(f"/{collection}/{name}", version=DEFAULT_VERSION))

    def try_claim(self, consumer, amounts, *, version=_PINNED, **fields):
        """PUT `claim_body(amounts, **fields)`, at 1.38 or later, and return the response."""
        return self.put(f"/allocations/{consumer}", claim_body(amounts, **fields), version=version)

    def claim(self, consumer, amounts, **fields):
        succeeded(self.try_claim(consumer, amounts, **fields))
        return consumer

    def release(self, consumer):
        succeeded(self.delete(f"/allocations/{consumer}"))

    def search(self, query, **options):
        """The whole answer of GET /allocation_candidates."""
        return self.read(f"/allocation_candidates?{query}", **options)

    def candidates(self, query, **options):
        """Each candidate as {provider: {class: amount}}, which is what `claim` takes. Needs 1.12."""
        return [amounts_of(candidate) for candidate in self.search(query, **options)["allocation_requests"]]

    def _replace(self, provider, part, value):
        body = {"resource_provider_generation": self.generation(provider), part: value}
        succeeded(self.put(f"/resource_providers/{provider}/{part}", body, version=DEFAULT_VERSION))


def amounts_of(candidate):
    """The {provider: {class: amount}} of a candidate, a placement or a consumer."""
    return {provider: entry["resources"] for provider, entry in candidate["allocations"].items()}


def claim_body(amounts, **fields):
    """A new consumer's claim of {provider: {class: amount}}. `fields` override, as consumer_generation=1."""
    return {
        "allocations": {provider: {"resources": resources} for provider, resources in amounts.items()},
        "project_id": "project",
        "user_id": "user",
        "consumer_type": "INSTANCE",
        "consumer_generation": None,
    } | fields
