"""Writes the types and the routes of both clients from docs/openapi.yaml."""
