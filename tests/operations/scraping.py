from prometheus_client.parser import text_string_to_metric_families

from tests.support.client import succeeded

# What Prometheus sends.
_ACCEPT = "application/openmetrics-text;version=1.0.0;q=0.5,text/plain;version=0.0.4;q=0.4"


def scrape(client):
    """{(name, *label values): value}, with the labels in order of their names."""
    response = client.get("/metrics", version=None, headers={"accept": _ACCEPT})
    assert response.status_code == 200, response.text
    return {
        (sample.name, *(value for _, value in sorted(sample.labels.items()))): sample.value
        for family in text_string_to_metric_families(response.text)
        for sample in family.samples
    }


def put_scope(client, name, aggregates):
    succeeded(client.put(f"/scopes/{name}", {"aggregates": aggregates}, version="1.102"))
