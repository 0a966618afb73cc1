FROM python:3.11.13-slim-bookworm AS build
RUN pip install --no-cache-dir uv
COPY . /source
RUN UV_PROJECT_ENVIRONMENT=/opt/homeward uv sync --project /source --frozen --no-dev --no-editable --all-extras

FROM python:3.11.13-slim-bookworm
COPY --from=build /opt/homeward /opt/homeward
ENV PATH=/opt/homeward/bin:$PATH
RUN useradd --create-home homeward
USER homeward
ENTRYPOINT ["homeward"]
CMD ["serve"]
