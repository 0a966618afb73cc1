# Homeward with its own Postgres and Temporal, on one machine. docs/operations.md says how to use it.

x-homeward: &homeward
  build: .
  restart: unless-stopped
  env_file: [{path: homeward.env, required: false}]
  volumes: [./site:/site:ro] # Keys, certificates and the site's profile.
  environment:
    HOMEWARD_DATABASE_URL: postgresql://homeward:${POSTGRES_PASSWORD}@postgres/homeward
    HOMEWARD_TEMPORAL_ADDRESS: temporal:7233
    HOMEWARD_TEMPORAL_UI_URL: http://127.0.0.1:8233
    HOMEWARD_TYPED_REVIEWERS: "false"
    # Inside the container. `ports` decides who can reach them.
    HOMEWARD_HTTP_HOST: 0.0.0.0
    HOMEWARD_MLLP_HOST: 0.0.0.0
    HOMEWARD_METRICS_HOST: 0.0.0.0
    HOMEWARD_METRICS_PORT: 9464
  depends_on:
    postgres: {condition: service_healthy}
    temporal-namespace: {condition: service_completed_successfully}

x-postgres: &postgres
  image: postgres:17.6
  restart: unless-stopped
  healthcheck:
    test: [CMD, pg_isready, --host, 127.0.0.1]
    interval: 2s
    retries: 30

services:
  homeward:
    <<: *homeward
    command: [serve]
    ports: [127.0.0.1:8000:8000, 127.0.0.1:2575:2575]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
      start_period: 60s

  worker:
    <<: *homeward
    command: [worker]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9464/metrics')"]
      start_period: 60s

  postgres:
    <<: *postgres
    # No chart text in its log.
    command: [postgres, -c, log_error_verbosity=terse, -c, log_min_error_statement=panic]
    environment:
      POSTGRES_USER: homeward
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to a secret of letters and digits}
    volumes: [postgres:/var/lib/postgresql/data]

  # A server of its own, so that Temporal has no credential that opens a chart.
  temporal-postgres:
    <<: *postgres
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: ${TEMPORAL_POSTGRES_PASSWORD:?set it to another secret of letters and digits}
    volumes: [temporal-postgres:/var/lib/postgresql/data]

  temporal-schema:
    image: temporalio/admin-tools:1.31.0
    environment:
      SQL_PLUGIN: postgres12
      SQL_HOST: temporal-postgres
      SQL_PORT: 5432
      SQL_USER: temporal
      SQL_PASSWORD: ${TEMPORAL_POSTGRES_PASSWORD}
    entrypoint: [sh, -ec]
    command:
      - |
        migrate() {
          temporal-sql-tool --db $$1 create
          temporal-sql-tool --db $$1 setup-schema -v 0.0
          temporal-sql-tool --db $$1 update-schema -d /etc/temporal/schema/postgresql/v12/$$2/versioned
        }
        migrate temporal temporal
        migrate temporal_visibility visibility
    depends_on:
      temporal-postgres: {condition: service_healthy}

  temporal:
    image: temporalio/server:1.31.0
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: 5432
      POSTGRES_SEEDS: temporal-postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: ${TEMPORAL_POSTGRES_PASSWORD}
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/dynamic.yaml
    configs: [{source: temporal-dynamic, target: /etc/temporal/dynamic.yaml}]
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
      interval: 2s
      retries: 60
    depends_on:
      temporal-schema: {condition: service_completed_successfully}

  temporal-namespace:
    image: temporalio/admin-tools:1.31.0
    environment: {TEMPORAL_ADDRESS: "temporal:7233"}
    entrypoint: [sh, -ec]
    command:
      - |
        until temporal operator cluster health; do sleep 1; done
        temporal operator namespace describe --namespace default ||
          temporal operator namespace create --namespace default --retention 28d
        until temporal operator search-attribute list --namespace default; do sleep 1; done
    depends_on:
      temporal: {condition: service_healthy}

  temporal-ui:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    environment: {TEMPORAL_ADDRESS: "temporal:7233"}
    ports: [127.0.0.1:8233:8080]
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "8080"]
    depends_on:
      temporal: {condition: service_healthy}

configs:
  temporal-dynamic:
    content: "{}"

volumes:
  postgres:
  temporal-postgres:
