"""nova's services, assembled from its own test fixtures, behind a real port."""

import gc
import json
import logging
import socketserver
import sys
from concurrent import futures
from wsgiref import simple_server

import fake_hosts
import fixtures
import webob.dec
from keystoneauth1 import adapter, session, token_endpoint
from nova import conf, context, objects, test, thread_pool_factory
from nova.cmd import manage
from nova.scheduler import host_manager
from nova.tests import fixtures as nova_fixtures

CONF = conf.CONF


class Cloud(test.TestCase):
    def start(self, placement_url):
        target_cell = context.target_cell
        self.setUp()
        # The fixtures' version holds one lock across calls between services, which would deadlock parallel boots.
        self.stub_out("nova.context.target_cell", target_cell)
        # setUp has idle threads wake 100 times a second, which suits a short test but soon takes a whole core here.
        self.stub_out("futurist._thread.ThreadWorker.MAX_IDLE_FOR", 60)
        self._log_to_stderr()
        self._overrides = []
        self.flags(
            allow_resize_to_same_host=True,
            report_interval=0,
            rpc_response_timeout=120,
            service_down_time=86_400,
            shelved_offload_time=0,
        )
        self.flags(group="wsgi", api_paste_config=f"{sys.prefix}/etc/nova/api-paste.ini")
        self.flags(group="api", response_validation="ignore")
        self.flags(group="notifications", notification_format="unversioned")
        self.flags(group="quota", driver="nova.quota.NoopQuotaDriver")
        self.flags(group="filter_scheduler", pci_in_placement=True, track_instance_changes=False)
        self.flags(
            group="pci",
            report_in_placement=True,
            device_spec=[json.dumps(fake_hosts.DEVICE)],
            alias=[json.dumps(fake_hosts.DEVICE | {"name": "accelerator", "device_type": "type-PCI"})],
        )
        self.stub_out("nova.pci.utils.is_physical_function", lambda *_: False)
        self.stub_out("nova.virt.driver.load_compute_driver", lambda api, _: fake_hosts.Hypervisor(api, CONF.host))
        self._use_placement(placement_url)
        self._keep_track_of_work()
        self.neutron = self.useFixture(nova_fixtures.NeutronFixture(self))
        self.useFixture(nova_fixtures.GlanceFixture(self))
        self.useFixture(nova_fixtures.CinderFixture(self))
        self.useFixture(nova_fixtures.RealPolicyFixture())
        self.compute_api = self.useFixture(nova_fixtures.OSAPIFixture()).app()
        self.start_service("conductor")
        self.scheduler = self.start_service("scheduler").manager
        for host in fake_hosts.Hypervisor.sizes:
            self._start_compute(host)

    def _use_placement(self, url):
        client = adapter.Adapter(
            session.Session(token_endpoint.Token(url, "admin")), service_type="placement", raise_exc=False
        )
        self.stub_out("nova.utils.get_sdk_adapter", lambda *_, **__: client)

    def _keep_track_of_work(self):
        """So that the API can answer when all that a request started is done, and no test has to poll."""
        self._tasks, spawn_on = [], thread_pool_factory.spawn_on

        def spawn_and_note(*arguments, **options):
            self._tasks.append(task := spawn_on(*arguments, **options))
            return task

        self.stub_out("nova.thread_pool_factory.spawn_on", spawn_and_note)
        self.useFixture(nova_fixtures.CastAsCallFixture(self))

    def _log_to_stderr(self):
        self.useFixture(fixtures.LogHandler(logging.StreamHandler(sys.__stderr__), level=logging.WARNING))

    def configure(self, groups):
        """Put these options in place of those from the last call, and load the scheduler's plug-ins again."""
        while self._overrides:
            CONF.clear_override(*self._overrides.pop())
        for group, options in groups.items():
            self.flags(group=group, **options)
            self._overrides += [(name, group) for name in options]
        self.scheduler.host_manager = host_manager.HostManager()

    def heal_allocations(self, server):
        return manage.PlacementCommands().heal_allocations(instance_uuid=server)

    def audit_host(self, host):
        """What a host does once a minute."""
        self.computes[host].manager.update_available_resource(context.get_admin_context())

    def provider_of_port(self, port):
        return self.neutron.show_port(port)["port"]["binding:profile"]["allocation"]

    def bring_up(self, host):
        """The API would refuse this after an evacuation, until the host's service has been restarted."""
        service = objects.Service.get_by_compute_host(context.get_admin_context(), host)
        service.forced_down = False
        service.save()

    @webob.dec.wsgify
    def application(self, request):
        if request.path.startswith("/control/"):
            return webob.Response(json=getattr(self, request.path.removeprefix("/control/"))(*request.json))
        request.headers.update({"X-Auth-User": "admin", "X-User-Id": "admin", "X-Roles": "admin,member,reader"})
        request.headers.setdefault("X-Auth-Project-Id", nova_fixtures.PROJECT_ID)
        response = request.get_response(self.compute_api)
        while running := [task for task in self._tasks if not task.done()]:
            futures.wait(running)
        return response


class _Server(socketserver.ThreadingMixIn, simple_server.WSGIServer):
    daemon_threads = True


class _QuietHandler(simple_server.WSGIRequestHandler):
    def log_message(self, *_):
        pass


def serve(port, placement_url, sizes):
    fake_hosts.Hypervisor.sizes = json.loads(sizes)
    cloud = Cloud("start")
    cloud.start(placement_url)
    gc.freeze()  # spares the collector from walking nova's modules again and again
    simple_server.make_server("127.0.0.1", int(port), cloud.application, _Server, _QuietHandler).serve_forever()
