"""A real Postgres with pgvector that needs no setup, shared by all who use one data folder."""

from app.infra.db.embedded.lifecycle import embedded_postgres

__all__ = ["embedded_postgres"]
