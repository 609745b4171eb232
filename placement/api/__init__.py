"""HTTP: routes, microversions, parsing, bodies, errors, authentication and policy."""
