Measured with ``python -m benchmarks --suite beyond --engine postgresql --fleet flat huge numa hugenuma small shared nested`` and ``python -m benchmarks --suite beyond --engine postgresql --case commands commands-flat`` on 2 cores of AMD EPYC, 24 GB, Python 3.11.7.

.. csv-table:: On PostgreSQL 15.18
   :header-rows: 1

   What,Cases,Typical,Worst,Limit,Missed
   Other routes and commands,47,2.8× as fast as upstream,0.86× as fast as upstream,1× as fast as upstream,"``commands: placement-manage db sync``, ``commands: placement-manage db stamp head``, ``commands: placement-status upgrade check``"
   "Cold, busy and unusual fleets",5,93× as fast as upstream,9.4× as fast as upstream,1× as fast as upstream,
   "A search under rules, against none",5,1.8× as long,1.8× as long,2× as long,
   "Small reads during a batch of 10,000, against calm ones",1,37× as long,37× as long,10× as long,``reads-in-batch``
   "Ten times the flat hosts: limited searches, claims",13,1.5× as long,3× as long,2× as long,"``100k-flat-randomized``, ``100k-flat-rare-trait``"
   Ten times the flat hosts: whole-fleet work,11,5.1× as long,9.3× as long,12× as long,
   Ten times the nested hosts: limited searches,7,1.4× as long,6.3× as long,2× as long,``100k-nested-randomized``
   Ten times the nested hosts: whole-fleet work,1,1.3× as long,1.3× as long,12× as long,

.. csv-table:: Costs on PostgreSQL 15.18
   :header-rows: 1

   What,Fleet,Measured,Limit
   Our worker's peak memory,flat,234 MB,300 MB
   Our worker's peak memory,huge,927 MB,1000 MB
