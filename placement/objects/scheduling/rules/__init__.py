"""Affinity rules, and the workloads that flavors name: what searches, batches and claims make of them."""
