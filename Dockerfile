FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
# `cluster` adds --scheduler and the command fieldwarden-cluster.
ARG FEATURES=""
RUN --mount=type=cache,target=/usr/local/cargo/registry --mount=type=cache,target=/src/target,sharing=locked \
    cargo install --locked --path crates/fieldwarden --features "$FEATURES" --target-dir target --root /built

FROM debian:bookworm-slim
# Postgres is for running the image alone, with no FIELDWARDEN_DATABASE_URL.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl postgresql-15 \
    && rm -rf /var/lib/apt/lists/* /var/lib/postgresql/15 \
    && useradd --system --uid 10001 --create-home --home-dir /var/lib/fieldwarden fieldwarden
COPY --from=build /built/bin/ /usr/local/bin/
USER fieldwarden
ENV FIELDWARDEN_DATA_DIR=/var/lib/fieldwarden/state \
    FIELDWARDEN_LISTEN=0.0.0.0:8000 \
    FIELDWARDEN_LOG_FORMAT=json
VOLUME /var/lib/fieldwarden
EXPOSE 8000
ENTRYPOINT ["fieldwarden"]
CMD ["serve"]
