# Set POSTGRES_PASSWORD (letters and digits: it goes into a URL) and CASCADE_ADMIN_KEY, then `docker compose up`.
# Every CASCADE_* setting in the file .env reaches the API and the worker, except the two that are fixed below.
x-cascade: &cascade
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 40s
  env_file:
    - path: .env
      required: false
  environment:
    CASCADE_HOME: /data
    CASCADE_DATABASE_URL: postgresql://cascade:${POSTGRES_PASSWORD:?choose a password}@postgres/cascade
    CASCADE_ADMIN_KEY: ${CASCADE_ADMIN_KEY:-}
  volumes:
    - cache:/data
  depends_on:
    postgres:
      condition: service_healthy

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: cascade
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=cascade]
      interval: 2s
      retries: 30

  api:
    <<: *cascade
    command: [serve, --host, 0.0.0.0, --workers, "2", --no-worker]
    ports:
      - 127.0.0.1:8000:8000

  worker:
    <<: *cascade
    command: [worker]
    healthcheck:
      disable: true # it serves no HTTP; /metrics reports its heartbeat

volumes:
  cache:
  postgres:
