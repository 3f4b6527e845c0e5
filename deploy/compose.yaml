# Needs farface.toml and secrets.env beside it: see docs/deployment.md.
name: farface

services:
  farface:
    image: farface:0.3.0
    pull_policy: build
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    restart: unless-stopped
    stop_grace_period: 60s
    init: true
    env_file: secrets.env
    volumes:
      - data:/data
      - type: bind
        source: farface.toml
        target: /etc/farface/farface.toml
        read_only: true
    tmpfs: [/tmp]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    ulimits: {core: 0}
    # For these to answer, set host = "0.0.0.0" under [console] and [monitoring].
    ports: ["127.0.0.1:8470:8470", "127.0.0.1:8472:8472"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8472/healthz')"]
      interval: 30s
      start_period: 5m
    logging:
      driver: local
    # For a USB camera, with the number of the host's video group:
    # devices: [/dev/video0]
    # group_add: ["44"]

volumes:
  data:
