"""Reaching a cloud's APIs with the settings of the openstack command: OS_* variables, or OS_CLOUD and clouds.yaml."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from keystoneauth1.adapter import Adapter
from keystoneauth1.exceptions import ClientException, HttpError
from openstack.config import OpenStackConfig
from openstack.config.cloud_region import CloudRegion
from openstack.exceptions import SDKException

from placement.objects.errors import BadSetup


def connect(service_type: str, endpoint: str | None = None) -> Adapter:
    """A client of one service, found in the catalogue unless `endpoint` or OS_<TYPE>_ENDPOINT_OVERRIDE names it."""
    region = _region(endpoint)
    return Adapter(
        region.get_session(),
        service_type=service_type,
        interface=region.get_interface(service_type),
        region_name=region.get_region_name(service_type),
        endpoint_override=endpoint or region.get_endpoint(service_type),
    )


@contextmanager
def one_line_errors() -> Iterator[None]:
    """Turn a failure to log in, to connect or to be served into an error that the command prints."""
    try:
        yield
    except HttpError as error:
        raise BadSetup(f"{error.method} {error.url} was refused: {error} {error.details or ''}") from None
    except (ClientException, SDKException) as error:
        raise BadSetup(f"Cannot reach the cloud that OS_CLOUD or the OS_* variables name: {error}") from None


@cache
def _region(endpoint: str | None) -> CloudRegion:
    # OS_AUTH_TYPE=admin_token, which is for a service without Keystone, cannot be set up without an endpoint.
    return OpenStackConfig().get_one(endpoint=endpoint)
