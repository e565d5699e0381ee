# From the repository's root: docker build -f deploy/Dockerfile .
FROM python:3.11-slim-bookworm

RUN useradd --create-home --uid 10001 gistmark && install -d -o gistmark /home/gistmark/.cache

COPY pyproject.toml constraints.txt README.md LICENSE /source/
COPY clients/python /source/clients/python
COPY server /source/server
COPY workers /source/workers
# The default build of torch runs on CPUs and on CUDA, so one image serves both.
RUN pip install --no-cache-dir --constraint /source/constraints.txt /source && rm -r /source

USER gistmark
WORKDIR /home/gistmark
EXPOSE 50051 9464
ENTRYPOINT ["gistmark"]
CMD ["serve"]
