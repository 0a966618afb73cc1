// Medplum's in-memory FHIR store behind HTTP. It validates what is POSTed, and prints its port.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import * as core from "@medplum/core";
import { readJson, SEARCH_PARAMETER_BUNDLE_FILES } from "@medplum/definitions";
import { FhirRouter, MemoryRepository } from "@medplum/fhir-router";

for (const kind of ["types", "resources"]) {
  core.indexStructureDefinitionBundle(readJson(`fhir/r4/profiles-${kind}.json`));
}
for (const file of SEARCH_PARAMETER_BUNDLE_FILES) core.indexSearchParameterBundle(readJson(file));

const router = new FhirRouter();
const repository = new MemoryRepository();

// The store has no CapabilityStatement and no next links, so these two are ours.
const capabilities = {
  resourceType: "CapabilityStatement",
  rest: [{
    mode: "server",
    resource: ["DocumentReference", "CarePlan", "Task"].map((type) => (
      { type, interaction: [{ code: "create" }], conditionalCreate: true }
    )),
  }],
};

function linkToNext(page, url) {
  const seen = Number(url.searchParams.get("_offset") ?? 0) + (page.entry?.length ?? 0);
  url.searchParams.set("_offset", seen);
  if (seen < page.total) page.link = [{ relation: "next", url: url.href }];
}

async function answer(request) {
  const url = new URL(request.url, `http://${request.headers.host}`);
  if (url.pathname === "/metadata") return [200, capabilities];
  const body = request.method === "GET" ? undefined : await json(request);
  if (url.pathname === "/load") {
    for (const resource of body) await repository.createResource(resource);
    return [200, {}];
  }
  if (request.method === "POST") core.validateResource(body);
  const { method, headers } = request;
  const asked = { method, headers, body, url: request.url, pathname: "", query: {}, params: {} };
  const [outcome, resource] = await router.handleRequest(asked, repository);
  if (resource?.type === "searchset") linkToNext(resource, url);
  return [core.getStatus(outcome), resource ?? outcome];
}

const server = createServer(async (request, response) => {
  const [status, body] = await answer(request).catch((error) => [400, core.normalizeOperationOutcome(error)]);
  response.writeHead(status, { "content-type": "application/fhir+json" }).end(JSON.stringify(body));
}).listen(0, "127.0.0.1", () => console.log(server.address().port));
