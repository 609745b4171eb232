"""`placement.wsgi.api:application`, for any WSGI server."""

from placement import conf
from placement.wsgi.startup import start

application = start(conf.load())
