Measured with ``python -m benchmarks`` on 2 cores of AMD EPYC, 24 GB, Python 3.11.7.

.. csv-table:: Median times on PostgreSQL 15.18
   :header-rows: 1

   Case,"Upstream, ms","Ours, ms",Ratio,Floor,Goal,Met
   "Boot, flat 10,000","1,471",10.6,139×,60×,100×,goal
   Boot in one zone,681,12.5,54×,20×,40×,goal
   Boot with a trait that 1% have,229,6.2,37×,20×,70×,floor
   Boot with no limit,"2,068",61,34×,10×,20×,goal
   Boot on a named host,30,3.1,9.8×,5×,15×,floor
   Boot when no host fits,162,36,4.5×,2×,5×,floor
   "Boot, ranked, against upstream's boot","1,471",53,28×,12×,30×,floor
   "Boot, randomized, against upstream's boot","1,471",59,25×,12×,30×,floor
   Read a consumer,4.3,1.1,3.9×,3×,5×,floor
   Read a provider's tree,6.6,0.96,6.8×,3×,5×,goal
   Read a provider's inventories,4.7,0.87,5.4×,3×,5×,goal
   Read a provider's traits,5.1,0.89,5.7×,3×,5×,goal
   Read a provider's aggregates,4.0,0.84,4.7×,3×,5×,floor
   Read a provider's allocations,6.5,1.5,4.2×,3×,5×,floor
   Read a provider's usages,4.9,0.87,5.6×,3×,5×,goal
   Claim,20,3.2,6.3×,5×,8×,floor
   "List 10,000 providers",227,42,5.5×,3×,6×,floor
   A project's usages,9.9,3.3,3×,2×,5×,floor
   "Choose and claim for 1 consumer, against upstream's boot and claim","1,491",66,22×,12×,50×,floor
   "Choose and claim for 1,000 consumers, against upstream's boot and claim","1,491",489,3×,1×,10×,floor
   "Boot, flat 1,000",204,9.6,21×,8×,15×,goal
   "All inventories and usages, flat 1,000","9,758",13.4,728×,50×,,floor
   "Boot, shared 1,000",216,11.9,18.1×,8×,15×,goal
   "Boot, nested 1,000",464,17.4,27×,15×,25×,goal
   "NUMA node with two ports, nested 1,000",777,21,37×,15×,25×,goal
   "6 of 8 GPUs, wide 100",250,12.1,21×,8×,20×,goal
   "8 of 8 GPUs, wide 100",500,12.4,40×,8×,20×,goal
   "Time per claim granted: 16 clients, 8 workers, one pool",485,4.1,119×,50×,150×,floor

.. csv-table:: Costs on PostgreSQL 15.18
   :header-rows: 1

   What,Fleet,Measured,Limit
   Our worker's peak memory,flat,187 MB,300 MB

.. csv-table:: Median times on MariaDB 10.11.19
   :header-rows: 1

   Case,"Upstream, ms","Ours, ms",Ratio,Floor,Goal,Met
   "Boot, flat 10,000","3,817",11.7,326×,60×,100×,goal
   Boot in one zone,"1,837",14.2,130×,1×,40×,goal
   Boot with a trait that 1% have,865,6.4,135×,1×,70×,goal
   Boot with no limit,"4,181",67,63×,1×,20×,goal
   Boot on a named host,65,3.4,19.4×,1×,15×,goal
   Boot when no host fits,610,97,6.3×,1×,5×,goal
   "Boot, ranked, against upstream's boot","3,817",59,64×,1×,30×,goal
   "Boot, randomized, against upstream's boot","3,817",86,45×,1×,30×,goal
   Read a consumer,4.6,1.2,3.8×,3×,5×,floor
   Read a provider's tree,6.9,1.1,6.3×,3×,5×,goal
   Read a provider's inventories,5.1,0.97,5.2×,3×,5×,goal
   Read a provider's traits,7.6,1.2,6.6×,3×,5×,goal
   Read a provider's aggregates,4.0,0.95,4.2×,3×,5×,floor
   Read a provider's allocations,7.3,1.8,4×,3×,5×,floor
   Read a provider's usages,4.9,0.98,5×,3×,5×,goal
   Claim,21,3.7,5.9×,5×,8×,floor
   "List 10,000 providers",307,104,2.9×,1×,6×,floor
   A project's usages,24,4.5,5.3×,1×,5×,goal
   "Choose and claim for 1 consumer, against upstream's boot and claim","3,838",71,54×,1×,50×,goal
   "Choose and claim for 1,000 consumers, against upstream's boot and claim","3,838",624,6.2×,1×,10×,floor
   "Boot, flat 1,000",423,10.2,41×,8×,15×,goal
   "All inventories and usages, flat 1,000","10,057",41,243×,1×,,floor
   "Boot, shared 1,000",408,12.1,34×,8×,15×,goal
   "Boot, nested 1,000",698,16.1,43×,15×,25×,goal
   "NUMA node with two ports, nested 1,000","1,556",19.7,79×,1×,25×,goal
   "6 of 8 GPUs, wide 100",418,14.4,29×,1×,20×,goal
   "8 of 8 GPUs, wide 100",638,14.4,44×,1×,20×,goal
   "Time per claim granted: 16 clients, 8 workers, one pool",122,3.1,39×,1×,150×,floor

.. csv-table:: Costs on MariaDB 10.11.19
   :header-rows: 1

   What,Fleet,Measured,Limit
   Our worker's peak memory,flat,191 MB,300 MB
