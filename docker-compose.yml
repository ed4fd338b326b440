name: skillyard

x-postgres-image: &postgres-image pgvector/pgvector:0.8.4-pg18

services:
  server:
    build: .
    init: true
    restart: unless-stopped
    stop_grace_period: 30s
    depends_on:
      postgres:
        condition: service_healthy
    ports:
      - "${SKILLYARD_BIND:-127.0.0.1}:${SKILLYARD_PORT:-8000}:8000"
    environment:
      SKILLYARD_DATABASE_URL: postgresql://skillyard@postgres/skillyard
      PGPASSFILE: /secrets/pgpass
      SKILLYARD_PUBLIC_URL: ${SKILLYARD_PUBLIC_URL:-http://127.0.0.1:${SKILLYARD_PORT:-8000}}
      SKILLYARD_ADMIN_TOKEN: ${SKILLYARD_ADMIN_TOKEN:-}
      SKILLYARD_OIDC_ISSUER: ${SKILLYARD_OIDC_ISSUER:-}
      SKILLYARD_OIDC_CLIENT_ID: ${SKILLYARD_OIDC_CLIENT_ID:-}
      SKILLYARD_OIDC_CLIENT_SECRET: ${SKILLYARD_OIDC_CLIENT_SECRET:-}
      SKILLYARD_OIDC_GROUPS: ${SKILLYARD_OIDC_GROUPS:-}
      SKILLYARD_OIDC_GROUPS_CLAIM: ${SKILLYARD_OIDC_GROUPS_CLAIM:-}
      SKILLYARD_OIDC_LOGIN_DAYS: ${SKILLYARD_OIDC_LOGIN_DAYS:-}
    volumes:
      - data:/var/lib/skillyard
      - cache:/var/cache/skillyard
      - secrets:/secrets:ro
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  # Opt in with --profile skill-tests. Docker's defaults forbid the sandbox that tests run in.
  skill-tests:
    profiles: [skill-tests]
    build: .
    command: skillyard-server worker --skill-tests
    init: true
    restart: unless-stopped
    depends_on:
      postgres:
        condition: service_healthy
    environment:
      SKILLYARD_DATABASE_URL: postgresql://skillyard@postgres/skillyard
      PGPASSFILE: /secrets/pgpass
    volumes:
      - cache:/var/cache/skillyard
      - secrets:/secrets:ro
    healthcheck:
      disable: true # The image's check asks for a server.
    mem_limit: 2g
    pids_limit: 512
    cap_drop: [ALL]
    security_opt:
      - no-new-privileges:true
      - seccomp=unconfined # To make namespaces,
      - apparmor=unconfined # to mount in them,
      - systempaths=unconfined # and to have a /proc there.

  postgres:
    image: *postgres-image
    restart: unless-stopped
    stop_grace_period: 1m
    shm_size: 512mb # A parallel index build keeps maintenance_work_mem here.
    depends_on:
      password:
        condition: service_completed_successfully
    command: >-
      postgres -c shared_buffers=512MB -c maintenance_work_mem=256MB -c max_wal_size=2GB
      -c jit=off -c random_page_cost=1.1 -c default_toast_compression=lz4 -c autovacuum_naptime=10s
    environment:
      POSTGRES_USER: skillyard
      POSTGRES_PASSWORD_FILE: /secrets/password
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale-provider=builtin --builtin-locale=C.UTF-8
    volumes:
      - postgres:/var/lib/postgresql
      - secrets:/secrets:ro
    healthcheck:
      # Over TCP, because the image's setup runs a temporary server on the socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=skillyard]
      interval: 2s
      start_period: 5m

  # Makes up the database's password on the first start, then exits.
  password:
    image: *postgres-image
    network_mode: none
    entrypoint:
      - sh
      - -euc
      - |
        umask 077
        cd /secrets
        [ -s password ] || od -An -N24 -tx1 /dev/urandom | tr -d ' \n' > password
        echo "postgres:5432:*:skillyard:$$(cat password)" > pgpass
        chown 10001 pgpass
    volumes:
      - secrets:/secrets

volumes:
  postgres:
  secrets:
  data:
  cache:
