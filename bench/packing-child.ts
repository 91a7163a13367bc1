// Measures one repack in a process of its own. The request comes on standard input.
import { text } from 'node:stream/consumers';
import { measureRepack } from './packing-measure';

void text(process.stdin).then((request) => {
  const [blocks, options] = JSON.parse(request) as Parameters<typeof measureRepack>;
  console.log(JSON.stringify(measureRepack(blocks, options)));
});
