# Its two variables come from a file named .env beside it. See docs/server.md.
x-beliefvine: &beliefvine
  build: .
  restart: unless-stopped
  environment:
    BELIEFVINE_DATABASE_URL: postgresql://beliefvine@database/beliefvine
    BELIEFVINE_PUBLIC_URL: ${BELIEFVINE_PUBLIC_URL:?Put the address that links start with in .env}
    # A proxy on the host arrives from the gateway of Docker's network, which is in these ranges.
    FORWARDED_ALLOW_IPS: 127.0.0.1,10.0.0.0/8,172.16.0.0/12,192.168.0.0/16
    PGPASSWORD: ${POSTGRES_PASSWORD:?Choose a password for the database, and put it in .env}
  depends_on:
    database:
      condition: service_healthy

services:
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: beliefvine
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Choose a password for the database, and put it in .env}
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
      start_period: 1m

  worker:
    <<: *beliefvine
    command: [worker, --heartbeat, heartbeat]
    healthcheck:
      test: [CMD-SHELL, find heartbeat -mmin -0.5 | grep -q .]
      interval: 10s
      start_period: 1m

volumes:
  database:
