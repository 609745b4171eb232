.. csv-table:: Scheduling a boot, with postgresql on 2 cores of AMD EPYC, 24 GB, Python 3.11.7
   :header-rows: 1

   Hosts,Boot,Service,Limit,ms,Ratio,Floor,Best host,Worst rank
   "1,000",1 server,Upstream,"1,000",701,,,5 of 5,1
   "1,000",1 server,Ours,"1,000",578,1.2×,,5 of 5,1
   "1,000",1 server,Ours,100,94,7.5×,7×,30 of 30,1
   "1,000","Stacked, tightest",Ours,100,88,7.9×,,30 of 30,1
   "1,000","Stacked, pack",Ours,100,91,7.7×,,27 of 30,11
   "1,000",50 servers,Upstream,"1,000","3,688",,,50 of 50,1
   "1,000",50 servers,Ours,100,521,7.1×,6×,50 of 50,1
   "10,000",1 server,Upstream,"1,000","1,880",,,5 of 5,1
   "10,000",1 server,Ours,"1,000",892,2.1×,,5 of 5,1
   "10,000",1 server,Ours,100,434,4.3×,4×,10 of 10,1
   "10,000","Stacked, tightest",Ours,100,381,4.9×,,10 of 10,1
   "10,000","Stacked, pack",Ours,100,378,5×,,10 of 10,1
