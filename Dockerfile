FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/cascade \
    && /opt/cascade/bin/pip install --no-cache-dir --only-binary :all: --constraint constraints.txt .

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home cascade && install -d -o cascade /data
COPY --from=build /opt/cascade /opt/cascade
ENV PATH=/opt/cascade/bin:$PATH CASCADE_HOME=/data NUMBA_CACHE_DIR=/data/kernels
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=120s \
    CMD ["python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/health/ready')"]
ENTRYPOINT ["cascade"]
CMD ["serve", "--host", "0.0.0.0"]
