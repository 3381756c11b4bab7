# docker compose up --detach
# docker compose exec api cat /var/lib/fieldwarden/state/admin.token
#
# The files in ./lake, or in $LAKE, can be read with a connection to file:///lake.
#
# With a scheduler and executors for large scans (docs/scaling.md):
# FIELDWARDEN_SCHEDULER=scheduler:50050 docker compose --profile cluster up --build --detach --scale executor=4
name: fieldwarden

x-fieldwarden: &fieldwarden
  build:
    context: .
    args:
      FEATURES: ${FIELDWARDEN_SCHEDULER:+cluster}
  restart: unless-stopped
  stop_grace_period: 20s
  environment:
    FIELDWARDEN_DATABASE_URL: postgres://fieldwarden@postgres/fieldwarden
    PGPASSWORD: ${POSTGRES_PASSWORD:-fieldwarden}
    FIELDWARDEN_ALLOW_DIR: /lake
    FIELDWARDEN_SCHEDULER: ${FIELDWARDEN_SCHEDULER:-}
    FIELDWARDEN_CLUSTER_THRESHOLD: ${FIELDWARDEN_CLUSTER_THRESHOLD:-1GiB}
  volumes:
    # Holds the key, which the API creates and the workers share.
    - state:/var/lib/fieldwarden
    - ${LAKE:-./lake}:/lake:ro

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: fieldwarden
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-fieldwarden}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, fieldwarden]
      interval: 2s
      retries: 30

  api:
    <<: *fieldwarden
    command: [serve, --no-worker]
    ports:
      - 127.0.0.1:8000:8000
    depends_on:
      postgres:
        condition: service_healthy
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8000/api/health"]
      interval: 2s
      retries: 30

  worker:
    <<: *fieldwarden
    command: [worker]
    depends_on:
      api:
        condition: service_healthy

  # Their ports ask for no password, so none is published.
  scheduler:
    profiles: [cluster]
    build: &cluster-build
      context: .
      args:
        FEATURES: cluster
    restart: unless-stopped
    entrypoint: [fieldwarden-cluster]
    command: [scheduler, --listen, "0.0.0.0:50050"]
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:50050/status"]
      interval: 2s
      retries: 30

  executor:
    <<: *fieldwarden
    profiles: [cluster]
    build: *cluster-build
    entrypoint: [fieldwarden-cluster]
    command: [executor, --scheduler, "scheduler:50050", --listen, "0.0.0.0:50051"]
    deploy:
      replicas: 2
    depends_on:
      api:
        condition: service_healthy
      scheduler:
        condition: service_healthy

volumes:
  postgres:
  state:
