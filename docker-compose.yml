# Postgres, Temporal's dev server and a worker, on one machine. docs/operations.md says how to use it.
services:
  postgres:
    image: postgres:17
    command: [postgres, -c, log_error_verbosity=terse, -c, log_min_error_statement=panic] # No chart text in its log.
    environment:
      POSTGRES_USER: homeward
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD to a secret of letters and digits}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, homeward]
      interval: 2s
      retries: 30
    restart: unless-stopped

  temporal:
    image: temporalio/temporal
    command: [server, start-dev, --ip, 0.0.0.0, --db-filename, /home/temporal/temporal.db]
    volumes: [temporal:/home/temporal]
    ports: [127.0.0.1:8233:8233]
    healthcheck:
      test: [CMD, temporal, operator, cluster, health]
      interval: 2s
      retries: 30
    restart: unless-stopped

  worker:
    build: .
    environment:
      HOMEWARD_DATABASE_URL: postgresql://homeward:${POSTGRES_PASSWORD}@postgres/homeward
      HOMEWARD_TEMPORAL_ADDRESS: temporal:7233
      HOMEWARD_PLANNER:
      HOMEWARD_MODEL:
      HOMEWARD_PROFILE:
      HOMEWARD_LOCAL_URL:
      ANTHROPIC_API_KEY:
    depends_on:
      postgres: {condition: service_healthy}
      temporal: {condition: service_healthy}
    restart: unless-stopped

volumes:
  postgres:
  temporal:
