"""nova with a small `max_placement_results`."""

from tests.nova.cloud import HOSTS

_LIMIT = {"max_placement_results": 4}


def test_nova_picks_the_host_that_it_would_pick_from_the_whole_fleet(cloud):
    # Too large for host0 to stay the roomiest for long.
    flavor = cloud.flavor(vcpus=256, ram=400_000, disk=2500)
    whole_fleet = [cloud.host_of(cloud.boot(flavor)) for _ in range(3)]
    assert len(set(whole_fleet)) > 1
    cloud.clear()
    cloud.configure(scheduler=_LIMIT)
    flavor = cloud.flavor(vcpus=256, ram=400_000, disk=2500)
    assert [cloud.host_of(cloud.boot(flavor)) for _ in range(3)] == whole_fleet


def test_boots_survive_when_the_best_looking_hosts_are_down(cloud):
    cloud.configure(scheduler=_LIMIT)
    down = list(HOSTS)[:4]
    cloud.take_down(*down)
    flavor = cloud.flavor()
    assert not {cloud.host_of(cloud.boot(flavor)) for _ in range(3)} & set(down)
