.. python -m benchmarks.nova --table docs/benchmarks-nova.inc writes this file.
