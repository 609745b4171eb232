from benchmarks.simulation import arrivals, simulate


def test_a_soft_rule_refuses_fewer_than_dedicated_hosts_and_mixes_fewer_than_no_rule():
    trace = list(arrivals(hosts=4, count=150, seed=1))
    free, dedicated, soft = (
        simulate(strategy, "pack", 4, trace) for strategy in ("No rule", "Dedicated aggregates", "Soft rule")
    )
    assert soft.refused < dedicated.refused
    assert dedicated.shared == 0 < soft.shared < free.shared
