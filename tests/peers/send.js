// Sends standard input with Medplum's MLLP client, and prints the acknowledgement's MSA-1 and MSA-2.
import { text } from "node:stream/consumers";
import { Hl7Message } from "@medplum/core";
import { Hl7Client } from "@medplum/hl7";

const client = new Hl7Client({ host: "127.0.0.1", port: Number(process.argv[2]) });
const answer = (await client.sendAndWait(Hl7Message.parse(await text(process.stdin)))).getSegment("MSA");
console.log(JSON.stringify([1, 2].map((field) => answer.getField(field).toString())));
await client.close();
