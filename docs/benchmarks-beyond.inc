Measured with ``python -m benchmarks --suite beyond`` on 2 cores of AMD EPYC, 24 GB, Python 3.11.7.

.. csv-table:: Median times on PostgreSQL 15.18
   :header-rows: 1

   Case,"Upstream, ms","Ours, ms",Ratio,Floor,Goal,Met
   PUT /traits/{name},4.2,1.6,2.6×,1×,,floor
   GET /traits/{name},2.2,0.78,2.8×,1×,,floor
   DELETE /traits/{name},4.3,1.9,2.2×,1×,,floor
   PUT /resource\_classes/{name},4.6,1.3,3.4×,1×,,floor
   GET /resource\_classes/{name},1.9,0.72,2.6×,1×,,floor
   PUT /resource\_classes/{name} (rename),4.7,3.0,1.5×,1×,,floor
   DELETE /resource\_classes/{other},3.4,1.7,2×,1×,,floor
   POST /resource\_classes,3.8,1.3,2.9×,1×,,floor
   POST /resource\_providers,6.8,3.6,1.9×,1×,,floor
   GET /resource\_providers/{uuid},3.7,1.0,3.6×,1×,,floor
   PUT /resource\_providers/{uuid}/inventories,10.9,2.9,3.8×,1×,,floor
   POST /resource\_providers/{uuid}/inventories,8.8,2.5,3.6×,1×,,floor
   PUT /resource\_providers/{uuid}/inventories/DISK\_GB,9.0,2.4,3.8×,1×,,floor
   GET /resource\_providers/{uuid}/inventories/DISK\_GB,4.9,0.84,5.8×,1×,,floor
   DELETE /resource\_providers/{uuid}/inventories/DISK\_GB,5.3,2.2,2.4×,1×,,floor
   PUT /resource\_providers/{uuid}/traits,23,4.3,5.4×,1×,,floor
   PUT /resource\_providers/{uuid}/aggregates,8.1,2.4,3.4×,1×,,floor
   PUT /resource\_providers/{uuid} (rename),8.8,2.5,3.5×,1×,,floor
   PUT /resource\_providers/{uuid} (re-parent),13.7,7.9,1.7×,1×,,floor
   DELETE /resource\_providers/{uuid}/traits,7.8,2.7,2.9×,1×,,floor
   DELETE /resource\_providers/{uuid}/inventories,5.4,2.4,2.3×,1×,,floor
   DELETE /resource\_providers/{uuid},7.4,3.7,2×,1×,,floor
   POST /allocations,30,5.6,5.3×,1×,,floor
   PUT /allocations/{uuid} (rewrite),19.3,4.5,4.2×,1×,,floor
   PUT /allocations/{migration} (at 1.8),17.7,4.4,4×,1×,,floor
   PUT /allocations/{uuid} (empty),18.8,3.0,6.3×,1×,,floor
   DELETE /allocations/{migration},6.7,2.7,2.5×,1×,,floor
   POST /reshaper,36,7.0,5.1×,1×,,floor
   placement-manage db sync,846,638,1.3×,1×,,floor
   placement-manage db version,813,621,1.3×,1×,,floor
   placement-manage db stamp head,823,611,1.3×,1×,,floor
   placement-manage db online\_data\_migrations,"1,177",611,1.9×,1×,,floor
   placement-status upgrade check,946,854,1.1×,1×,,floor
   "GET / at 1.39, flat",0.78,0.39,2×,1×,,floor
   "GET /resource\_classes at 1.39, flat",2.0,0.77,2.6×,1×,,floor
   "GET /traits at 1.39, flat",5.3,1.3,4×,1×,,floor
   "GET /traits?associated=true at 1.39, flat",98,2.2,44×,1×,,floor
   "GET /traits?associated=false at 1.39, flat",9.7,2.4,4.1×,1×,,floor
   "GET /traits?name=startswith:HW\_ at 1.39, flat",7.8,1.5,5.3×,1×,,floor
   "GET /traits?name=in:CUSTOM\_RARE,HW\_NUMA\_ROOT at 1.39, flat",3.8,1.2,3.2×,1×,,floor
   "GET /usages?project\_id={project}&user\_id=user-0 at 1.9, flat",9.6,1.9,5.1×,1×,,floor
   "GET /usages?project\_id={project} at 1.38, flat",,6.1,,1×,,
   "GET /resource\_providers?name={name} at 1.39, flat",6.1,1.1,5.3×,1×,,floor
   "GET /resource\_providers?uuid={host} at 1.39, flat",6.1,1.1,5.7×,1×,,floor
   "GET /resource\_providers?member\_of={zone} at 1.39, flat",87,15.1,5.8×,1×,,floor
   "GET /resource\_providers?required=CUSTOM\_RARE at 1.39, flat",14.4,3.0,4.8×,1×,,floor
   "GET /resource\_providers?resources=DISK\_GB:20,MEMORY\_MB:2048,VCPU:2 at 1.39, flat",527,70,7.5×,1×,,floor
   "GET /resource\_providers at 1.0, flat",182,35,5.2×,1×,,floor
   "First boot of a new worker, flat 10,000","1,474",100,14.7×,1×,,floor
   "Boot during 100 claims a second, flat 10,000","1,592",22,72×,1×,,floor
   "GET /resource\_providers?required=MISC\_SHARES\_VIA\_AGGREGATE at 1.39, shared",9.7,2.1,4.6×,1×,,floor
   "Search at 1.12, shared 1,000",165,15.9,10.4×,1×,,floor
   "Search at 1.10, small 1,000",192,14.2,13.5×,1×,,floor
   "Search at 1.17, small 1,000",203,16.5,12.3×,1×,,floor
   "Search at 1.25, nested 1,000",390,16.1,24×,1×,,floor
   "Search at 1.29, nested 1,000",530,17.1,31×,1×,,floor
   "Boot, 10,000 hosts of which 95% are full",276,11.0,25×,1×,,floor
   "Boot, 10,000 hosts on one pool","1,741",11.7,149×,1×,,floor
   Claim on one pool,74,5.2,14.2×,1×,,floor
   1 of 500 devices in a tree,145,69,2.1×,1×,,floor
   8 of 500 devices in a tree,415,86,4.8×,1×,,floor
   32 of 500 devices in a tree,"1,570",150,10.4×,1×,,floor
   "GET /resource\_providers?in\_tree={host} at 1.39, devices",19.1,5.2,3.7×,1×,,floor
   Claim on a tree of 500,22,4.0,5.5×,1×,,floor
   "Boot a node by its class, among 10,000 classes",99,3.5,28×,1×,,floor
   "Boot, 10,000 hosts with a class each","1,492",31,48×,1×,,floor
   "GET /resource\_classes at 1.39, baremetal",121,16.4,7.4×,1×,,floor

.. csv-table:: Ten times the hosts, on PostgreSQL 15.18
   :header-rows: 1

   Case,"10,000 hosts, ms","100,000 hosts, ms",Growth,Limit
   "Boot, flat 10,000",10.4,9.6,0.92×,1.5×
   Boot in one zone,12.5,15.2,1.2×,10×
   Boot with a trait that 1% have,6.2,19.1,3.1×,10×
   Boot with no limit,66,672,10.2×,10×
   Boot on a named host,2.5,2.7,1.1×,10×
   Boot when no host fits,34,336,9.9×,10×
   "Boot, ranked",52,487,9.3×,10×
   "Boot, randomized",66,242,3.7×,10×
   Read a consumer,0.93,1.1,1.1×,10×
   Read a provider's tree,0.91,0.91,1.00×,10×
   Read a provider's inventories,0.82,0.82,1×,10×
   Read a provider's traits,0.77,0.79,1×,10×
   Read a provider's aggregates,0.77,0.78,1×,10×
   Read a provider's allocations,1.0,1.4,1.4×,10×
   Read a provider's usages,0.79,0.81,1×,10×
   Claim,2.8,3.0,1.1×,10×
   "List 10,000 providers",37,433,11.8×,10×
   A project's usages,1.7,13.8,8×,10×
   Choose and claim for 1 consumer,63,636,10.1×,10×
   "Choose and claim for 1,000 consumers",450,"1,301",2.9×,10×
   "GET /capacity at 1.101, flat",11.8,112,9.5×,10×
   "GET /aggregates at 1.101, flat",3.8,31,8.3×,10×
   "GET /consumers?limit=1000 at 1.101, flat",17.6,20.0,1.1×,10×
   "GET /resource\_providers?resources=DISK\_GB:20,MEMORY\_MB:2048,VCPU:2&required=in:{traits}&limit=1000 at 1.101, flat",67,590,8.8×,10×

.. csv-table:: Costs on PostgreSQL 15.18
   :header-rows: 1

   What,Fleet,Measured,Limit
   Our worker's peak memory,flat,187 MB,300 MB
   Our worker's peak memory,huge,892 MB,1000 MB

.. csv-table:: Median times on MariaDB 10.11.19
   :header-rows: 1

   Case,"Upstream, ms","Ours, ms",Ratio,Floor,Goal,Met
   PUT /traits/{name},7.5,2.1,3.6×,1×,,floor
   GET /traits/{name},4.8,0.91,5.2×,1×,,floor
   DELETE /traits/{name},7.1,2.2,3.3×,1×,,floor
   PUT /resource\_classes/{name},5.1,1.4,3.6×,1×,,floor
   GET /resource\_classes/{name},2.2,0.82,2.6×,1×,,floor
   PUT /resource\_classes/{name} (rename),5.3,3.4,1.5×,1×,,floor
   DELETE /resource\_classes/{other},3.9,1.9,2.1×,1×,,floor
   POST /resource\_classes,4.0,1.4,2.9×,1×,,floor
   POST /resource\_providers,7.2,3.9,1.9×,1×,,floor
   GET /resource\_providers/{uuid},3.8,1.1,3.4×,1×,,floor
   PUT /resource\_providers/{uuid}/inventories,12.7,3.1,4×,1×,,floor
   POST /resource\_providers/{uuid}/inventories,9.1,2.9,3.2×,1×,,floor
   PUT /resource\_providers/{uuid}/inventories/DISK\_GB,10.2,2.7,3.8×,1×,,floor
   GET /resource\_providers/{uuid}/inventories/DISK\_GB,6.7,0.96,7×,1×,,floor
   DELETE /resource\_providers/{uuid}/inventories/DISK\_GB,6.8,2.7,2.5×,1×,,floor
   PUT /resource\_providers/{uuid}/traits,23,3.9,6×,1×,,floor
   PUT /resource\_providers/{uuid}/aggregates,8.5,2.7,3.2×,1×,,floor
   PUT /resource\_providers/{uuid} (rename),9.7,2.9,3.3×,1×,,floor
   PUT /resource\_providers/{uuid} (re-parent),14.1,7.5,1.9×,1×,,floor
   DELETE /resource\_providers/{uuid}/traits,9.8,4.8,2.1×,1×,,floor
   DELETE /resource\_providers/{uuid}/inventories,5.6,2.7,2×,1×,,floor
   DELETE /resource\_providers/{uuid},7.6,4.0,1.9×,1×,,floor
   POST /allocations,32,6.3,5×,1×,,floor
   PUT /allocations/{uuid} (rewrite),21,5.0,4.1×,1×,,floor
   PUT /allocations/{migration} (at 1.8),19.0,4.9,3.9×,1×,,floor
   PUT /allocations/{uuid} (empty),20,3.2,6.4×,1×,,floor
   DELETE /allocations/{migration},7.3,2.8,2.6×,1×,,floor
   POST /reshaper,38,8.3,4.6×,1×,,floor
   placement-manage db sync,907,676,1.3×,1×,,floor
   placement-manage db version,892,654,1.4×,1×,,floor
   placement-manage db stamp head,889,667,1.3×,1×,,floor
   placement-manage db online\_data\_migrations,"1,390",670,2.1×,1×,,floor
   placement-status upgrade check,"1,127",904,1.2×,1×,,floor
   "GET / at 1.39, flat",0.81,0.40,2×,1×,,floor
   "GET /resource\_classes at 1.39, flat",2.2,0.92,2.4×,1×,,floor
   "GET /traits at 1.39, flat",7.9,3.3,2.4×,1×,,floor
   "GET /traits?associated=true at 1.39, flat",6.3,3.0,2.1×,1×,,floor
   "GET /traits?associated=false at 1.39, flat",11.3,4.6,2.4×,1×,,floor
   "GET /traits?name=startswith:HW\_ at 1.39, flat",9.6,2.9,3.3×,1×,,floor
   "GET /traits?name=in:CUSTOM\_RARE,HW\_NUMA\_ROOT at 1.39, flat",3.8,1.2,3.3×,1×,,floor
   "GET /usages?project\_id={project}&user\_id=user-0 at 1.9, flat",11.0,2.8,3.9×,1×,,floor
   "GET /usages?project\_id={project} at 1.38, flat",25,10.5,2.4×,1×,,floor
   "GET /resource\_providers?name={name} at 1.39, flat",6.3,1.3,4.7×,1×,,floor
   "GET /resource\_providers?uuid={host} at 1.39, flat",6.3,1.4,4.5×,1×,,floor
   "GET /resource\_providers?member\_of={zone} at 1.39, flat",116,37,3.1×,1×,,floor
   "GET /resource\_providers?required=CUSTOM\_RARE at 1.39, flat",15.6,4.1,3.8×,1×,,floor
   "GET /resource\_providers?resources=DISK\_GB:20,MEMORY\_MB:2048,VCPU:2 at 1.39, flat","1,204",105,11.5×,1×,,floor
   "GET /resource\_providers at 1.0, flat",257,100,2.6×,1×,,floor
   "First boot of a new worker, flat 10,000","3,743",149,25×,1×,,floor
   "Boot during 100 claims a second, flat 10,000","3,996",29,139×,1×,,floor
   "GET /resource\_providers?required=MISC\_SHARES\_VIA\_AGGREGATE at 1.39, shared",10.6,1.6,6.6×,1×,,floor
   "Search at 1.12, shared 1,000",394,14.9,26×,1×,,floor
   "Search at 1.10, small 1,000",399,13.8,29×,1×,,floor
   "Search at 1.17, small 1,000",409,15.6,26×,1×,,floor
   "Search at 1.25, nested 1,000",609,15.4,40×,1×,,floor
   "Search at 1.29, nested 1,000",781,16.7,47×,1×,,floor
   "Boot, 10,000 hosts of which 95% are full","1,087",30,36×,1×,,floor
   "Boot, 10,000 hosts on one pool","3,878",13.9,279×,1×,,floor
   Claim on one pool,98,5.7,17.2×,1×,,floor
   1 of 500 devices in a tree,124,64,1.9×,1×,,floor
   8 of 500 devices in a tree,475,82,5.8×,1×,,floor
   32 of 500 devices in a tree,"1,703",143,11.9×,1×,,floor
   "GET /resource\_providers?in\_tree={host} at 1.39, devices",21,7.9,2.7×,1×,,floor
   Claim on a tree of 500,21,3.2,6.5×,1×,,floor
   "Boot a node by its class, among 10,000 classes",164,3.6,45×,1×,,floor
   "Boot, 10,000 hosts with a class each","3,193",32,101×,1×,,floor
   "GET /resource\_classes at 1.39, baremetal",182,62,2.9×,1×,,floor

.. csv-table:: Ten times the hosts, on MariaDB 10.11.19
   :header-rows: 1

   Case,"10,000 hosts, ms","100,000 hosts, ms",Growth,Limit
   "Boot, flat 10,000",11.9,10.9,0.92×,1.5×
   Boot in one zone,14.6,18.2,1.2×,10×
   Boot with a trait that 1% have,6.7,14.2,2.1×,10×
   Boot with no limit,67,684,10.2×,10×
   Boot on a named host,3.0,2.9,0.96×,10×
   Boot when no host fits,97,"1,140",11.8×,10×
   "Boot, ranked",58,489,8.4×,10×
   "Boot, randomized",83,355,4.3×,10×
   Read a consumer,1.1,1.1,1.1×,10×
   Read a provider's tree,0.96,1.1,1.1×,10×
   Read a provider's inventories,0.91,1.00,1.1×,10×
   Read a provider's traits,0.97,1.1,1.1×,10×
   Read a provider's aggregates,0.87,0.98,1.1×,10×
   Read a provider's allocations,1.5,2.0,1.3×,10×
   Read a provider's usages,0.92,1.0,1.1×,10×
   Claim,3.2,3.9,1.2×,10×
   "List 10,000 providers",106,"1,076",10.2×,10×
   A project's usages,3.7,22,5.8×,10×
   Choose and claim for 1 consumer,67,674,10×,10×
   "Choose and claim for 1,000 consumers",665,"2,188",3.3×,10×
   "GET /capacity at 1.101, flat",32,299,9.3×,10×
   "GET /aggregates at 1.101, flat",6.6,65,9.8×,10×
   "GET /consumers?limit=1000 at 1.101, flat",52,53,1×,10×
   "GET /resource\_providers?resources=DISK\_GB:20,MEMORY\_MB:2048,VCPU:2&required=in:{traits}&limit=1000 at 1.101, flat",93,730,7.8×,10×

.. csv-table:: Costs on MariaDB 10.11.19
   :header-rows: 1

   What,Fleet,Measured,Limit
   Our worker's peak memory,flat,192 MB,300 MB
   Our worker's peak memory,huge,901 MB,1000 MB

.. csv-table:: Median times on SQLite 3.40.1
   :header-rows: 1

   Case,"Upstream, ms","Ours, ms",Ratio,Floor,Goal,Met
   "Boot, flat 10,000","1,614",8.3,194×,1×,,floor
   Read a consumer,4.9,0.92,5.3×,1×,,floor
   Claim,24,2.4,10×,1×,,floor
   "List 10,000 providers",230,28,8.2×,1×,,floor
   "Boot, nested 1,000",433,12.9,34×,1×,,floor
   "8 of 8 GPUs, wide 100",482,10.4,47×,1×,,floor

.. csv-table:: Costs on SQLite 3.40.1
   :header-rows: 1

   What,Fleet,Measured,Limit
   Our worker's peak memory,flat,107 MB,300 MB
