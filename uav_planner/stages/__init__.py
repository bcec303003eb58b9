"""The stages of a query: route, optimize, polish and verify."""
