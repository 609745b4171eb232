Measured with ``python -m benchmarks --engine postgresql`` and ``python -m benchmarks --engine mariadb`` on 2 cores of AMD EPYC, 24 GB, Python 3.11.7.

.. csv-table:: Median times on PostgreSQL 15.18
   :header-rows: 1

   Case,"Upstream, ms","Ours, ms",Ratio,Floor,Goal,Met
   "Boot, flat 10,000","1,174",10.3,114×,100×,200×,floor
   Boot in one zone,555,10.6,52×,20×,40×,goal
   Boot with a trait that 1% have,208,4.7,45×,20×,70×,floor
   Boot with no limit,"1,604",44,37×,10×,20×,goal
   Boot on a named host,21,3.3,6.6×,5×,15×,floor
   Boot when no host fits,161,9.0,18×,6×,15×,goal
   "Boot, limit=100, against upstream's boot","1,174",5.6,210×,200×,400×,floor
   "Boot, ranked, limit=100, against upstream's boot","1,174",5.2,227×,200×,400×,floor
   "Boot, ranked, against upstream's boot","1,174",11.3,104×,90×,150×,floor
   "Boot, randomized, against upstream's boot","1,174",11.8,100×,60×,100×,floor
   "Headroom, against upstream's no-limit","1,604",11.8,136×,30×,100×,goal
   "A plan to drain 40 hosts, against upstream's boot","1,174",93,12.6×,2×,10×,goal
   Read a consumer,4.5,1.4,3.1×,3×,5×,floor
   Read a provider's tree,5.6,1.5,3.8×,3×,5×,floor
   Read a provider's inventories,4.5,1.3,3.5×,3×,5×,floor
   Read a provider's traits,5.3,1.4,3.8×,3×,5×,floor
   Read a provider's aggregates,4.3,1.3,3.4×,3×,5×,floor
   Read a provider's allocations,7.4,1.7,4.3×,3×,5×,floor
   Read a provider's usages,5.2,1.4,3.8×,3×,5×,floor
   Claim,16.9,3.7,4.5×,5×,10×,**neither**
   "List 10,000 providers",216,35,6.2×,3×,6×,goal
   A project's usages,9.6,4.0,2.4×,2×,5×,floor
   "Choose and claim for 1 consumer, against upstream's boot and claim","1,191",7.0,170×,130×,250×,floor
   "Choose and claim for 1,000 consumers, against upstream's boot and claim","1,191",220,5.4×,5×,10×,floor
   "Boot, flat 1,000",141,7.2,19.6×,8×,15×,goal
   "All inventories and usages, flat 1,000","7,244",11.3,642×,50×,,floor
   "Boot, shared 1,000",198,9.3,21×,8×,15×,goal
   "Boot, nested 1,000",334,12.5,27×,15×,25×,goal
   "NUMA node with two ports, nested 1,000",634,15.5,41×,15×,25×,goal
   "6 of 8 GPUs, wide 100",137,10.6,12.9×,8×,20×,floor
   "8 of 8 GPUs, wide 100",303,6.1,50×,8×,20×,goal
   "Time per claim granted: 16 clients, 8 workers, one pool",294,3.3,88×,100×,250×,**neither**

.. csv-table:: Costs on PostgreSQL 15.18
   :header-rows: 1

   What,Fleet,Measured,Limit
   Our worker's peak memory,flat,209 MB,300 MB

.. csv-table:: Median times on MariaDB 10.11.19
   :header-rows: 1

   Case,"Upstream, ms","Ours, ms",Ratio,Floor,Goal,Met
   "Boot, flat 10,000","2,491",10.9,228×,60×,200×,goal
   Boot in one zone,"1,169",10.0,117×,10×,40×,goal
   Boot with a trait that 1% have,566,4.7,121×,10×,70×,goal
   Boot with no limit,"2,968",42,70×,5×,20×,goal
   Boot on a named host,37,3.3,11.2×,2.5×,15×,floor
   Boot when no host fits,425,9.4,45×,3×,15×,goal
   "Boot, limit=100, against upstream's boot","2,491",5.2,481×,100×,400×,goal
   "Boot, ranked, limit=100, against upstream's boot","2,491",4.9,508×,100×,400×,goal
   "Boot, ranked, against upstream's boot","2,491",10.1,248×,45×,150×,goal
   "Boot, randomized, against upstream's boot","2,491",11.3,220×,30×,100×,goal
   "Headroom, against upstream's no-limit","2,968",11.5,259×,15×,100×,goal
   "A plan to drain 40 hosts, against upstream's boot","2,491",116,21×,1×,10×,goal
   Read a consumer,3.5,1.1,3.3×,3×,5×,floor
   Read a provider's tree,4.8,1.3,3.9×,3×,5×,floor
   Read a provider's inventories,4.8,1.2,3.9×,3×,5×,floor
   Read a provider's traits,5.7,1.1,5.1×,3×,5×,goal
   Read a provider's aggregates,3.0,0.89,3.4×,3×,5×,floor
   Read a provider's allocations,5.3,1.5,3.5×,3×,5×,floor
   Read a provider's usages,4.1,1.0,4×,3×,5×,floor
   Claim,16.0,3.9,4.1×,5×,10×,**neither**
   "List 10,000 providers",249,71,3.5×,1.5×,6×,floor
   A project's usages,23,3.6,6.3×,1×,5×,goal
   "Choose and claim for 1 consumer, against upstream's boot and claim","2,507",7.5,335×,65×,250×,goal
   "Choose and claim for 1,000 consumers, against upstream's boot and claim","2,507",431,5.8×,2.5×,10×,floor
   "Boot, flat 1,000",306,7.5,41×,8×,15×,goal
   "All inventories and usages, flat 1,000","7,679",26,298×,25×,,floor
   "Boot, shared 1,000",278,8.3,33×,8×,15×,goal
   "Boot, nested 1,000",519,13.1,40×,15×,25×,goal
   "NUMA node with two ports, nested 1,000","1,196",16.3,73×,7.5×,25×,goal
   "6 of 8 GPUs, wide 100",318,13.3,24×,4×,20×,goal
   "8 of 8 GPUs, wide 100",447,7.6,59×,4×,20×,goal
   "Time per claim granted: 16 clients, 8 workers, one pool",143,3.2,45×,50×,250×,**neither**

.. csv-table:: Costs on MariaDB 10.11.19
   :header-rows: 1

   What,Fleet,Measured,Limit
   Our worker's peak memory,flat,208 MB,300 MB
