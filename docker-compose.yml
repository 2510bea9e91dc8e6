# Weir on Postgres and Redis. `docker compose logs weir` shows the link that creates the first operator.
# First: echo "STORE_PASSWORD=$(openssl rand -hex 24)" > .env
name: weir

services:
  weir:
    build: .
    restart: unless-stopped
    ports: ['${WEIR_PUBLISH:-127.0.0.1:8080}:8080']
    environment:
      DATABASE_URL: postgres://weir:${STORE_PASSWORD:?set it in .env}@postgres/weir
      REDIS_URL: redis://:${STORE_PASSWORD:?set it in .env}@redis:6379
      WEIR_PUBLIC_URL: ${WEIR_PUBLIC_URL:-http://127.0.0.1:8080}
      WEIR_ADMIN_TOKEN: ${WEIR_ADMIN_TOKEN:-}
      WEIR_PREVIOUS_ADMIN_TOKEN: ${WEIR_PREVIOUS_ADMIN_TOKEN:-}
    networks: [default, stores]
    # WEIR_DRAIN_MS, then WEIR_SHUTDOWN_TIMEOUT_MS, then 15 seconds to write usage.
    stop_grace_period: 90s
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: weir
      POSTGRES_PASSWORD: ${STORE_PASSWORD:?set it in .env}
    networks: [stores]
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      # Over TCP, which the image's first, temporary server does not listen on.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=weir]
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    restart: unless-stopped
    command: redis-server --appendonly yes --maxmemory-policy noeviction --requirepass ${STORE_PASSWORD:?set it in .env}
    environment:
      REDISCLI_AUTH: ${STORE_PASSWORD:?set it in .env}
    networks: [stores]
    volumes: [redis:/data]
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 2s
      retries: 30

networks:
  stores: { internal: true }

volumes:
  postgres:
  redis:
