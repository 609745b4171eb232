Measured with ``python -m benchmarks`` on 2 cores of AMD EPYC, 24 GB, Python 3.11.7.

.. csv-table:: Median times on PostgreSQL 15.18
   :header-rows: 1

   Case,"Upstream, ms","Ours, ms",Ratio,Floor,Goal,Met
   "Boot, flat 10,000","2,146",22,99×,60×,100×,floor
   Boot in one zone,"1,312",26,50×,20×,40×,goal
   Boot with a trait that 1% have,436,11.2,39×,20×,70×,floor
   Boot with no limit,"2,724",106,26×,10×,20×,goal
   Boot on a named host,48,3.9,12.2×,5×,15×,floor
   Boot when no host fits,207,45,4.6×,2×,5×,floor
   "Boot, ranked, against upstream's boot","2,146",81,26×,12×,30×,floor
   "Boot, randomized, against upstream's boot","2,146",93,23×,12×,30×,floor
   Read a consumer,7.4,2.7,2.8×,3×,5×,**neither**
   Read a provider's tree,9.0,2.2,4.2×,3×,5×,floor
   Read a provider's inventories,6.0,1.8,3.4×,3×,5×,floor
   Read a provider's traits,7.5,2.0,3.7×,3×,5×,floor
   Read a provider's aggregates,5.6,1.9,3×,3×,5×,floor
   Read a provider's allocations,9.4,2.9,3.3×,3×,5×,floor
   Read a provider's usages,7.2,2.0,3.7×,3×,5×,floor
   Claim,27,5.5,4.9×,5×,8×,**neither**
   "List 10,000 providers",288,52,5.5×,3×,6×,floor
   A project's usages,12.5,4.3,2.9×,2×,5×,floor
   "Choose and claim for 1 consumer, against upstream's boot and claim","2,173",84,26×,12×,50×,floor
   "Choose and claim for 1,000 consumers, against upstream's boot and claim","2,173",558,3.9×,1×,10×,floor
   "Boot, flat 1,000",257,12.8,20×,8×,15×,goal
   "All inventories and usages, flat 1,000","13,616",15.4,884×,50×,,floor
   "Boot, shared 1,000",270,15.9,17×,8×,15×,goal
   "Boot, nested 1,000",581,21,28×,15×,25×,goal
   "NUMA node with two ports, nested 1,000",922,24,38×,15×,25×,goal
   "6 of 8 GPUs, wide 100",286,16.6,17.2×,8×,20×,floor
   "8 of 8 GPUs, wide 100",582,18.6,31×,8×,20×,goal
   "Time per claim granted: 16 clients, 8 workers, one pool",548,5.2,106×,50×,150×,floor

.. csv-table:: Costs on PostgreSQL 15.18
   :header-rows: 1

   What,Fleet,Measured,Limit
   Our worker's peak memory,flat,185 MB,300 MB

.. csv-table:: Median times on MariaDB 10.11.19
   :header-rows: 1

   Case,"Upstream, ms","Ours, ms",Ratio,Floor,Goal,Met
   "Boot, flat 10,000","4,170",16.0,260×,60×,100×,goal
   Boot in one zone,"2,068",22,96×,1×,40×,goal
   Boot with a trait that 1% have,"1,013",8.9,114×,1×,70×,goal
   Boot with no limit,"4,990",124,40×,1×,20×,goal
   Boot on a named host,72,3.9,18.5×,1×,15×,goal
   Boot when no host fits,722,209,3.4×,1×,5×,floor
   "Boot, ranked, against upstream's boot","4,170",95,44×,1×,30×,goal
   "Boot, randomized, against upstream's boot","4,170",107,39×,1×,30×,goal
   Read a consumer,5.2,1.7,3×,3×,5×,floor
   Read a provider's tree,7.8,1.8,4.3×,3×,5×,floor
   Read a provider's inventories,5.4,1.3,4×,3×,5×,floor
   Read a provider's traits,8.6,1.9,4.5×,3×,5×,floor
   Read a provider's aggregates,4.6,1.6,2.8×,3×,5×,**neither**
   Read a provider's allocations,8.6,2.5,3.4×,3×,5×,floor
   Read a provider's usages,5.8,1.6,3.5×,3×,5×,floor
   Claim,24,5.3,4.6×,5×,8×,**neither**
   "List 10,000 providers",361,114,3.2×,1×,6×,floor
   A project's usages,31,6.2,5×,1×,5×,goal
   "Choose and claim for 1 consumer, against upstream's boot and claim","4,195",130,32×,1×,50×,floor
   "Choose and claim for 1,000 consumers, against upstream's boot and claim","4,195","1,189",3.5×,1×,10×,floor
   "Boot, flat 1,000",684,17.7,39×,8×,15×,goal
   "All inventories and usages, flat 1,000","13,817",44,313×,1×,,floor
   "Boot, shared 1,000",511,18.8,27×,8×,15×,goal
   "Boot, nested 1,000",843,24,35×,15×,25×,goal
   "NUMA node with two ports, nested 1,000","2,016",34,59×,1×,25×,goal
   "6 of 8 GPUs, wide 100",631,25,25×,1×,20×,goal
   "8 of 8 GPUs, wide 100",803,22,37×,1×,20×,goal
   "Time per claim granted: 16 clients, 8 workers, one pool",174,5.9,29×,1×,150×,floor

.. csv-table:: Costs on MariaDB 10.11.19
   :header-rows: 1

   What,Fleet,Measured,Limit
   Our worker's peak memory,flat,190 MB,300 MB
