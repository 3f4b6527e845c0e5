# From the repository's root: docker build -f deploy/Dockerfile -t farface:0.3.0 .
FROM python:3.14-slim AS build
COPY . /source
RUN python -m venv /opt/farface && /opt/farface/bin/pip install --no-cache-dir /source

FROM python:3.14-slim
RUN useradd --uid 10001 --user-group --home-dir /data farface && install -d -o farface -g farface -m 700 /data
COPY --from=build /opt/farface /opt/farface
ENV PATH=/opt/farface/bin:$PATH FARFACE_DATA=/data/store XDG_CACHE_HOME=/data/cache
USER 10001:10001
VOLUME /data
ENTRYPOINT ["farface"]
# Events hold names, and `forget` cannot reach a container's log.
CMD ["run", "--config", "/etc/farface/farface.toml", "--events", "/dev/null"]
