"""The environment that holds nova and the other clients. It has no copy of this service."""

from tests.support.upstream import ensure_venv

_PACKAGES = [
    "nova==34.0.0",
    "openstacksdk==4.27.0",
    "osc-placement==4.9.1",
    "python-openstackclient==10.5.0",
    # For nova's functional environment, whose migrations fail on SQLAlchemy 2.1.
    "oslotest",
    "sqlalchemy<2.1",
    "wsgi-intercept",
]


def clients_venv():
    return ensure_venv("clients", _PACKAGES)
