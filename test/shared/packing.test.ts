import assert from 'node:assert/strict';
import { basename, join } from 'node:path';
import { blocksToTable, readPackingCsv, tableBlocks, writePackingCsv } from '../../src/formats/packing-csv';
import { seededRandom } from '../../src/packing/arithmetic';
import { lowerBound } from '../../src/packing/lower-bound';
import { tuneOrder } from '../../src/packing/tune';
import { repackVerified } from '../support/packing';
import { dumpFolders, readArenas, readInstance, SMALL_TRACES, TIGHT_INSTANCES } from '../support/packing-inputs';
import { mirrored, shuffled } from '../support/packing-oracle';
import { SHARED } from '../support/paths';

describe('the repacker on real arenas', () => {
  for (const folder of dumpFolders()) {
    it(`proves the optimum of ${basename(folder)}, and of its CSV export`, async () => {
      for (const { blocks, alignment, reserved, originalSize, referenceBound } of await readArenas(folder)) {
        assert.equal(lowerBound(blocks, alignment) + reserved, referenceBound());
        const { size, optimal, moved } = repackVerified(blocks, { alignment });
        assert.ok(optimal && size + reserved <= originalSize);
        assert.equal(moved, size + reserved < originalSize);
        for (const strategy of ['temporal', 'spatial'] as const)
          assert.ok(repackVerified(blocks, { alignment, strategy }).size >= size);

        const exported = readPackingCsv(
          writePackingCsv(blocksToTable(blocks, alignment, ({ id }) => `v${id}`)),
          'arena.csv',
        );
        assert.deepEqual(exported.problems, []);
        assert.equal(repackVerified(tableBlocks(exported.result).blocks).size, size);
      }
    });
  }

  const fragmented = { 'corpus/jax0.10-gpu-spectral': 169_871_632, 'public/gpu-jax-slack-alltoall': 5_281_951_112 };
  for (const [set, optimum] of Object.entries(fragmented)) {
    it(`repacks and tunes ${set} to ${optimum}`, async () => {
      const [{ blocks, alignment, reserved }] = await readArenas(join(SHARED, set));
      assert.equal(repackVerified(blocks, { alignment }).size + reserved, optimum);
      const { strategy, order } = tuneOrder(blocks, { alignment });
      assert.equal(repackVerified(blocks, { alignment, strategy, order }).size + reserved, optimum);
    });
  }
});

describe('the repacker on published instances', () => {
  for (const name of [...TIGHT_INSTANCES, ...SMALL_TRACES]) {
    const hasUnknownOptimum = name === 'D' || name === 'J';
    it(`${hasUnknownOptimum ? 'fits' : 'meets the bound of'} ${name}, also mirrored and shuffled`, () => {
      const published = readInstance(name);
      const maxSize = hasUnknownOptimum ? 1_048_576 : lowerBound(published, 1);
      for (const blocks of [published, shuffled(mirrored(published), seededRandom(2))]) {
        assert.ok(repackVerified(blocks, { maxSize, stopWhenFits: true }).fits);
      }
    });
  }
});
