import { Option } from 'commander';

export const syncedOption = (): Option =>
  new Option('--include-synced', "also put this machine's paths into files that git tracks or an editor syncs");
