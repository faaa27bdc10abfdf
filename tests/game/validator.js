// For each path on a line of its input, prints what Khronos's validator has against that .glb.
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import validator from 'gltf-validator';

for await (const path of createInterface({ input: process.stdin })) {
  const { issues } = await validator.validateBytes(new Uint8Array(readFileSync(path)));
  console.log(JSON.stringify(issues.messages.filter(({ severity }) => severity === 0)));
}
