"""The baseline for speed: embed the query with the fp32 model, and look it up in one HNSW index.

No token, no keywords, no filters. Run as `python -m benchmarks.retrieval.search.minimal URL
THREADS`.
"""

import socket
import sys

import psycopg
import uvicorn
from fastapi import FastAPI
from pgvector.psycopg import register_vector
from psycopg_pool import ConnectionPool
from pydantic import BaseModel

from app.infra.providers.embedders import Embedder, EmbedderSpec
from app.infra.providers.embedders.local import load_local
from app.settings import Settings


class Request(BaseModel):
    q: str
    limit: int = 5


def load_fp32(threads: int) -> Embedder:
    model = Settings.model_fields["embedding_model"].default
    return load_local(EmbedderSpec(model, file="onnx/model.onnx"), threads)


def create_table(database_url: str) -> None:
    """Holds the served skills of the namespace `default`, with the registry's vectors."""
    with psycopg.connect(database_url) as connection:
        if connection.execute("SELECT to_regclass('minimal.skills')").fetchone() != (None,):
            return
        connection.execute("""
            CREATE SCHEMA minimal;
            CREATE TABLE minimal.skills AS
                SELECT e.name, description, embedding::vector(384)
                FROM search_entries e JOIN search_vectors USING (namespace_id, skill_id, number)
                JOIN namespaces n ON n.id = namespace_id WHERE n.name = 'default';
            CREATE INDEX ON minimal.skills USING hnsw (embedding vector_ip_ops);
            ANALYZE minimal.skills;
        """)


def serve(database_url: str, threads: int) -> None:
    embedder = load_fp32(threads)
    pool = ConnectionPool(
        database_url, max_size=10, kwargs={"autocommit": True}, configure=register_vector, open=True
    )
    app = FastAPI()

    @app.post("/v1/search")
    def search(request: Request) -> dict[str, list[dict[str, str]]]:
        (vector,) = embedder.embed([request.q], max_tokens=256)
        with pool.connection() as connection:
            rows = connection.execute(
                "SELECT name, description FROM minimal.skills ORDER BY embedding <#> %b LIMIT %s",
                [vector, request.limit],
            )
            return {"results": [{"name": name, "description": text} for name, text in rows]}

    with pool, socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.listen(128)
        print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


if __name__ == "__main__":
    serve(sys.argv[1], int(sys.argv[2]))
