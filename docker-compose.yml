x-beliefvine: &beliefvine
  build: .
  restart: unless-stopped
  environment:
    BELIEFVINE_DATABASE_URL: postgresql://beliefvine@database/beliefvine
    BELIEFVINE_PUBLIC_URL: ${BELIEFVINE_PUBLIC_URL:-}
    PGPASSWORD: ${POSTGRES_PASSWORD:?Choose a password for the database}
  depends_on:
    database:
      condition: service_healthy

services:
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: beliefvine
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Choose a password for the database}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, beliefvine]
      interval: 5s

  web:
    <<: *beliefvine
    command: [serve, --host, 0.0.0.0, --no-worker]
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8000/healthz")
      interval: 10s

  worker:
    <<: *beliefvine
    command: [worker]

volumes:
  database:
