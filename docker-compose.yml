# docker compose up                  the service on Postgres; its API key is printed at the first start
# SEMANTIC=1 docker compose up       also search by meaning and by words; the model is downloaded at the first start
# PHOTOS=~/Pictures docker compose --profile cluster run --rm add
#                                    add a folder through the Dask workers
name: lookalike

x-image: &image
  build: .
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

x-collection: &collection
  LOOKALIKE_DATABASE: postgresql://lookalike@/lookalike?host=/run/postgresql
  LOOKALIKE_API_KEY: ${LOOKALIKE_API_KEY:-}
  LOOKALIKE_READ_KEY: ${LOOKALIKE_READ_KEY:-}
  LOOKALIKE_ORIGINS: ${LOOKALIKE_ORIGINS:-}
  LOOKALIKE_ROOT_PATH: ${LOOKALIKE_ROOT_PATH:-}
  LOOKALIKE_SEMANTIC: ${SEMANTIC:-}
  LOOKALIKE_MODEL: ${LOOKALIKE_MODEL:-}

services:
  lookalike:
    <<: *image
    environment: *collection
    ports: ["127.0.0.1:8000:8000"]
    volumes: [data:/data, cache:/cache, socket:/run/postgresql]
    depends_on:
      postgres: { condition: service_healthy }
    restart: unless-stopped
    stop_grace_period: 70s

  postgres:
    image: postgres:17
    network_mode: none # reached only through its socket, so there is no password to guess or leak
    environment:
      POSTGRES_USER: lookalike
      POSTGRES_HOST_AUTH_METHOD: trust
    volumes: [database:/var/lib/postgresql/data, socket:/run/postgresql]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=lookalike]
      interval: 2s
      retries: 30
    restart: unless-stopped

  scheduler:
    <<: *image
    profiles: [cluster]
    command: [dask, scheduler, --no-dashboard]
    networks: [cluster]
    healthcheck: { disable: true }

  worker:
    <<: *image
    profiles: [cluster]
    command: [dask, worker, "tcp://scheduler:8786", --no-dashboard]
    environment: { OPENBLAS_NUM_THREADS: "1" }
    networks: [cluster]
    volumes: [cache:/cache]
    healthcheck: { disable: true }
    depends_on: [scheduler]
    deploy: { replicas: 2 }

  add:
    <<: *image
    profiles: [cluster]
    command: [lookalike, add, /photos, --scheduler, "tcp://scheduler:8786"]
    environment: *collection
    networks: [default, cluster]
    volumes: [data:/data, cache:/cache, socket:/run/postgresql, "${PHOTOS:-./photos}:/photos:ro"]
    healthcheck: { disable: true }
    depends_on:
      postgres: { condition: service_healthy }
      worker: { condition: service_started }

networks:
  cluster: { internal: true } # Dask runs whatever it is sent, so its ports are never published

volumes:
  data:
  cache:
  database:
  socket:
