// https://docs.nvidia.com/cuda/parallel-thread-execution/#special-registers

/** These hold one value for a thread during a whole launch. */
const CONSTANT = new Set(
  `tid ntid laneid nwarpid ctaid nctaid nsmid gridid
   is_explicit_cluster clusterid nclusterid cluster_ctaid cluster_nctaid cluster_ctarank
   cluster_nctarank lanemask_eq lanemask_le lanemask_lt lanemask_ge lanemask_gt
   total_smem_size aggr_smem_size dynamic_smem_size current_graph_exec
   reserved_smem_offset_begin reserved_smem_offset_end reserved_smem_offset_cap
   reserved_smem_offset_0 reserved_smem_offset_1`
    .split(/\s+/)
    .map((name) => `%${name}`),
);
const ENVIRONMENT = /^%envreg([12]?\d|3[01])$/;
const CHANGING = /^%(warpid|smid|clock(_hi|64)?|globaltimer(_lo|_hi)?|pm[0-7](_64)?)$/;

export function isSpecialRegister(name: string): boolean {
  return isLaunchConstant(name) || CHANGING.test(name);
}

/** Whether reading this special register again gives a thread the same value. */
export function isLaunchConstant(name: string): boolean {
  return CONSTANT.has(name) || ENVIRONMENT.test(name);
}
