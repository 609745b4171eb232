Measured with ``python -m benchmarks`` on 2 cores of AMD EPYC, 24 GB, Python 3.11.7.

.. csv-table:: Median times on PostgreSQL 15.18
   :header-rows: 1

   Case,"Upstream, ms","Ours, ms",Ratio,Floor,Goal,Met
   "Boot, flat 10,000","1,505",10.2,148×,60×,100×,goal
   Boot in one zone,685,12.7,54×,20×,40×,goal
   Boot with a trait that 1% have,230,6.3,37×,20×,70×,floor
   Boot with no limit,"1,943",63,31×,10×,20×,goal
   Boot on a named host,29,3.0,9.7×,5×,15×,floor
   Boot when no host fits,154,34,4.5×,2×,5×,floor
   "Boot, ranked, against upstream's boot","1,505",62,24×,12×,30×,floor
   "Boot, randomized, against upstream's boot","1,505",59,26×,12×,30×,floor
   Read a consumer,4.4,0.97,4.5×,3×,5×,floor
   Read a provider's tree,6.7,0.97,6.9×,3×,5×,goal
   Read a provider's inventories,4.7,0.86,5.5×,3×,5×,goal
   Read a provider's traits,5.0,0.83,5.9×,3×,5×,goal
   Read a provider's aggregates,4.0,0.83,4.8×,3×,5×,floor
   Read a provider's allocations,6.6,1.1,6×,3×,5×,goal
   Read a provider's usages,4.9,0.87,5.7×,3×,5×,goal
   Claim,20,3.0,6.8×,5×,8×,floor
   "List 10,000 providers",230,39,5.8×,3×,6×,floor
   A project's usages,8.6,2.0,4.3×,2×,5×,floor
   "Choose and claim for 1 consumer, against upstream's boot and claim","1,525",60,25×,12×,50×,floor
   "Choose and claim for 1,000 consumers, against upstream's boot and claim","1,525",487,3.1×,1×,10×,floor
   "Boot, flat 1,000",169,9.4,18×,8×,15×,goal
   "All inventories and usages, flat 1,000","9,919",13.5,737×,50×,,floor
   "Boot, shared 1,000",231,12.1,19.1×,8×,15×,goal
   "Boot, nested 1,000",477,16.1,30×,15×,25×,goal
   "NUMA node with two ports, nested 1,000",765,20,38×,15×,25×,goal
   "6 of 8 GPUs, wide 100",297,12.3,24×,8×,20×,goal
   "8 of 8 GPUs, wide 100",477,12.2,39×,8×,20×,goal
   "Time per claim granted: 16 clients, 8 workers, one pool",422,3.6,117×,50×,150×,floor

.. csv-table:: Costs on PostgreSQL 15.18
   :header-rows: 1

   What,Fleet,Measured,Limit
   Our worker's peak memory,flat,187 MB,300 MB

.. csv-table:: Median times on MariaDB 10.11.19
   :header-rows: 1

   Case,"Upstream, ms","Ours, ms",Ratio,Floor,Goal,Met
   "Boot, flat 10,000","3,811",11.9,319×,60×,100×,goal
   Boot in one zone,"1,868",14.8,126×,1×,40×,goal
   Boot with a trait that 1% have,864,6.9,126×,1×,70×,goal
   Boot with no limit,"4,275",64,67×,1×,20×,goal
   Boot on a named host,64,3.4,18.7×,1×,15×,goal
   Boot when no host fits,666,185,3.6×,1×,5×,floor
   "Boot, ranked, against upstream's boot","3,811",60,63×,1×,30×,goal
   "Boot, randomized, against upstream's boot","3,811",79,48×,1×,30×,goal
   Read a consumer,4.4,1.1,3.9×,3×,5×,floor
   Read a provider's tree,6.6,1.0,6.5×,3×,5×,goal
   Read a provider's inventories,5.1,0.95,5.4×,3×,5×,goal
   Read a provider's traits,7.5,1.0,7.2×,3×,5×,goal
   Read a provider's aggregates,4.0,0.91,4.4×,3×,5×,floor
   Read a provider's allocations,7.0,1.6,4.3×,3×,5×,floor
   Read a provider's usages,4.9,0.96,5.1×,3×,5×,goal
   Claim,21,3.4,6×,5×,8×,floor
   "List 10,000 providers",310,104,3×,1×,6×,floor
   A project's usages,22,4.2,5.3×,1×,5×,goal
   "Choose and claim for 1 consumer, against upstream's boot and claim","3,831",65,59×,1×,50×,goal
   "Choose and claim for 1,000 consumers, against upstream's boot and claim","3,831",673,5.7×,1×,10×,floor
   "Boot, flat 1,000",431,9.8,44×,8×,15×,goal
   "All inventories and usages, flat 1,000","10,309",40,261×,1×,,floor
   "Boot, shared 1,000",419,12.3,34×,8×,15×,goal
   "Boot, nested 1,000",735,17.0,43×,15×,25×,goal
   "NUMA node with two ports, nested 1,000","1,650",21,78×,1×,25×,goal
   "6 of 8 GPUs, wide 100",442,15.6,28×,1×,20×,goal
   "8 of 8 GPUs, wide 100",683,14.8,46×,1×,20×,goal
   "Time per claim granted: 16 clients, 8 workers, one pool",162,3.6,45×,1×,150×,floor

.. csv-table:: Costs on MariaDB 10.11.19
   :header-rows: 1

   What,Fleet,Measured,Limit
   Our worker's peak memory,flat,191 MB,300 MB
