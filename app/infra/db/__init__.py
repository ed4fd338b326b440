"""Tables, connections, migrations and the embedded Postgres."""
