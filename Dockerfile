FROM python:3.13-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/lookalike \
 && /opt/lookalike/bin/pip install --no-cache-dir --constraint constraints.txt '.[cluster]'
# The machine code goes into the package. A processor of another kind compiles its own at its first start.
RUN /opt/lookalike/bin/python -P -m app.services.maintenance.compiling

FROM python:3.13-slim
RUN useradd --uid 10001 --create-home lookalike \
 && install --directory --owner lookalike --mode 700 /data /cache
COPY --from=build /opt/lookalike /opt/lookalike
ENV PATH=/opt/lookalike/bin:$PATH \
    LOOKALIKE_HOST=0.0.0.0 \
    LOOKALIKE_DATA=/data \
    LOOKALIKE_CACHE=/cache \
    NUMBA_CACHE_DIR=/cache/numba \
    HF_HOME=/cache/hub
USER lookalike
VOLUME /data /cache
EXPOSE 8000
# The first start may compile the kernels, and download a model.
HEALTHCHECK --start-period=10m --interval=15s --timeout=5s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/health'); exit(c.getresponse().status != 200)"]
CMD ["lookalike", "serve"]
